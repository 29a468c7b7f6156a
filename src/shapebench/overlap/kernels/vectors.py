"""Vector arithmetic for the kernels, as generic LLVM that names no instruction set.

numba widens 16-bit arithmetic to 64 bits before LLVM can vectorise it. So the inner steps are *operations*:
Python functions that run while a kernel is compiled, and whose arithmetic on `Value`s emits instructions.
Kernels work on raw pointers, so an index is neither wrapped nor checked. An argument such as `items_` is an
array, and `items` the pointer to its data. Loops are `while` loops, which numba compiles much sooner.
"""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic, models, register_model
from numpy.typing import NDArray

U8, U16, I32, I64 = map(ir.IntType, (8, 16, 32, 64))
F32, F64 = ir.FloatType(), ir.DoubleType()


class Vector(types.Type):  # type: ignore[misc]
    """The numba type of a vector that a kernel carries from one operation to the next."""

    def __init__(self, element: Any, count: int) -> None:
        self.llvm = ir.VectorType(element, count)
        super().__init__(name=f"shapebench.{element}x{count}")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, vector: Vector) -> None:
        super().__init__(manager, vector, vector.llvm)


def _call(builder: Any, name: str, result: Any, arguments: list[Any]) -> Any:
    """Call one of LLVM's own functions, which must be declared once in a module."""
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(
        builder.module.globals.get(name) or ir.Function(builder.module, kind, name), arguments
    )


def _arithmetic(whole: str, real: str) -> Callable[["Value", Any], "Value"]:
    def apply(self: "Value", other: Any) -> "Value":
        emit = getattr(self.builder, real if self.is_real else whole)
        return self.new(emit(self.llvm, self.like(other).llvm))

    return apply


def _comparison(sign: str) -> Callable[["Value", Any], "Value"]:
    def apply(self: "Value", other: Any) -> "Value":
        kind = (
            "fcmp_ordered"
            if self.is_real
            else "icmp_unsigned"
            if self.element in (U8, U16)
            else "icmp_signed"
        )
        return self.new(getattr(self.builder, kind)(sign, self.llvm, self.like(other).llvm))

    return apply


class Value:
    """A number, a vector or a pointer. Integers of up to 16 bits are unsigned, and wider ones signed."""

    def __init__(self, builder: Any, llvm: Any) -> None:
        self.builder, self.llvm = builder, llvm
        self.count, self.element = 0, llvm.type
        if isinstance(llvm.type, ir.VectorType):
            self.count, self.element = llvm.type.count, llvm.type.element
        self.is_real = self.element in (F32, F64)

    @staticmethod
    def joined(lanes: "list[Value]") -> "Value":
        builder, vector = lanes[0].builder, ir.VectorType(lanes[0].element, len(lanes))(None)
        for k, lane in enumerate(lanes):
            vector = builder.insert_element(vector, lane.llvm, I32(k))
        return Value(builder, vector)

    def new(self, llvm: Any) -> "Value":
        return Value(self.builder, llvm)

    def like(self, other: Any) -> "Value":
        """`other` in this value's type: a Python number, one for each lane, or a scalar `Value`."""
        if isinstance(other, Value):
            return other.splat(self.count) if self.count and not other.count else other
        if isinstance(other, Iterable):
            return self.new(self.llvm.type(list(other)))
        return self.new(self.llvm.type([other] * self.count if self.count else other))

    __add__, __sub__ = _arithmetic("add", "fadd"), _arithmetic("sub", "fsub")
    __mul__, __truediv__ = _arithmetic("mul", "fmul"), _arithmetic("", "fdiv")
    __and__, __or__, __xor__ = _arithmetic("and_", ""), _arithmetic("or_", ""), _arithmetic("xor", "")
    __lt__, __gt__ = _comparison("<"), _comparison(">")

    def __abs__(self) -> "Value":
        return self._call("fabs", self.llvm.type)

    def ceil(self) -> "Value":
        return self._call("ceil", self.llvm.type)

    def _call(self, name: str, result: Any, *others: Any) -> "Value":
        arguments = [self.llvm, *(self.like(other).llvm for other in others)]
        full_name = f"llvm.{name}.v{self.count}{self.element.intrinsic_name}"
        return self.new(_call(self.builder, full_name, result, arguments))

    def _ordered(self, name: str) -> str:
        return ("u" if self.element in (U8, U16) else "s") + name

    def lower(self, other: Any) -> "Value":
        """The lesser in each lane; `other` where either is NaN."""
        if self.is_real:
            return self.where(self < other, other)
        return self._call(self._ordered("min"), self.llvm.type, other)

    def upper(self, other: Any) -> "Value":
        if self.is_real:
            return self.where(self > other, other)
        return self._call(self._ordered("max"), self.llvm.type, other)

    def beyond(self, other: Any) -> "Value":
        """`self - other`, or 0 where that would be negative."""
        return self._call("usub.sat", self.llvm.type, other)

    def least(self) -> "Value":
        return self._call("vector.reduce." + self._ordered("min"), self.element)

    def greatest(self) -> "Value":
        return self._call("vector.reduce." + self._ordered("max"), self.element)

    def total(self) -> "Value":
        """The sum of whole numbers."""
        return self._call("vector.reduce.add", self.element)

    def where(self, condition: "Value", otherwise: Any) -> "Value":
        return self.new(self.builder.select(condition.llvm, self.llvm, self.like(otherwise).llvm))

    def to(self, element: Any) -> "Value":
        """Convert each lane. Reals are truncated, and must fit; integers that widen must not be negative."""
        kind = ir.VectorType(element, self.count) if self.count else element
        if element in (F32, F64):
            return self.new(self.builder.sitofp(self.llvm, kind))
        if element == self.element:
            return self
        name = "fptosi" if self.is_real else "zext" if element.width > self.element.width else "trunc"
        return self.new(getattr(self.builder, name)(self.llvm, kind))

    def view(self, element: Any, count: int = 0) -> "Value":
        return self.new(self.builder.bitcast(self.llvm, ir.VectorType(element, count) if count else element))

    def bits(self) -> "Value":
        """A comparison's lanes as the bits of a number, the first lowest."""
        return self.view(ir.IntType(self.count)).to(I64)

    def lane(self, k: int) -> "Value":
        return self.new(self.builder.extract_element(self.llvm, I32(k)))

    def shuffle(self, order: Iterable[int], second: Any = 0) -> "Value":
        """The chosen lanes of this vector followed by `second`."""
        lanes = list(order)
        mask = ir.VectorType(I32, len(lanes))(lanes)
        return self.new(self.builder.shuffle_vector(self.llvm, self.like(second).llvm, mask))

    def splat(self, count: int) -> "Value":
        return Value.joined([self]).shuffle([0] * count)

    def running_sum(self) -> "Value":
        sums, n = self, self.count
        for power in range(n.bit_length() - 1):
            sums += sums.shuffle(k - 2**power if k >= 2**power else n for k in range(n))
        return sums

    def at(self, index: "Value | int") -> "Value":
        """This pointer, moved on."""
        return self.new(self.builder.gep(self.llvm, [index.llvm if isinstance(index, Value) else I64(index)]))

    def load(self, element: Any, count: int = 0) -> "Value":
        kind = ir.VectorType(element, count) if count else element
        return self.new(self.builder.load(self.view(kind.as_pointer()).llvm, align=2, typ=kind))

    def store(self, value: "Value") -> None:
        self.builder.store(value.llvm, self.view(value.llvm.type.as_pointer()).llvm, align=2)

    def fetch(self) -> None:
        """Ask for this pointer's cache line. The address need not be valid."""
        address = self.view(U8.as_pointer()).llvm
        _call(self.builder, "llvm.prefetch.p0", ir.VoidType(), [address, I32(0), I32(2), I32(1)])


def operation(result: Any) -> Callable[[Callable[..., Any]], Any]:
    """Make a function of `Value`s callable in a kernel. Tuples, given or returned, are lists of them."""

    def decorate(emit: Callable[..., Any]) -> Any:
        def generate(context: Any, builder: Any, signature: Any, packed: Any) -> Any:
            def wrapped(llvm: Any, kind: Any) -> Any:
                if isinstance(kind, types.BaseTuple):
                    return [wrapped(builder.extract_value(llvm, k), member) for k, member in enumerate(kind)]
                return Value(builder, llvm)

            def unwrapped(value: Any, kind: Any) -> Any:
                if isinstance(kind, types.BaseTuple):
                    return context.make_tuple(builder, kind, list(map(unwrapped, value, kind)))
                return context.get_dummy_value() if value is None else value.llvm

            return unwrapped(emit(*wrapped(packed[0], signature.args[0])), result)

        def signature(_: Any, *given: Any) -> Any:
            return result(types.StarArgTuple.from_types(given)), generate

        signature.__name__ = emit.__name__
        return intrinsic(signature)

    return decorate


def zeros(kind: Any) -> Any:
    """A function, callable in a kernel, that gives a `Vector` or a tuple of them with every lane 0."""
    return intrinsic(lambda _: (kind(), lambda context, *_: context.get_constant_null(kind)))


@operation(types.void)
def fetch(base: Value, index: Value) -> None:
    base.at(index).fetch()


@operation(types.int64)
def trailing_zeros(bits: Value) -> Value:
    """The place of the lowest bit that is set."""
    return bits.new(bits.builder.cttz(bits.llvm, ir.IntType(1)(0)))


@intrinsic  # type: ignore[untyped-decorator]
def moved(_: Any, base: Any, count: Any) -> Any:
    """A pointer, `count` elements further on."""
    return base(base, types.intp), lambda _, builder, __, values: builder.gep(values[0], values[1:])


def _data(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return context.make_array(signature.args[0])(context, builder, values[0]).data


@intrinsic  # type: ignore[untyped-decorator]
def pointer(_: Any, array: Any) -> Any:
    """The data of a contiguous array."""
    return types.CPointer(array.dtype)(array), _data


@intrinsic  # type: ignore[untyped-decorator]
def aligned(_: Any, array: Any) -> Any:
    """The first cache line in an array from `scratch`, so that no vector load straddles two."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        data = _data(context, builder, signature, values)
        skip = builder.and_(builder.neg(builder.ptrtoint(data, I64)), I64(63))
        return builder.bitcast(builder.gep(builder.bitcast(data, U8.as_pointer()), [skip]), data.type)

    return types.CPointer(array.dtype)(array), generate


def scratch(size: int, dtype: type[np.generic]) -> NDArray[Any]:
    """Room for `size` elements after `aligned`."""
    return np.empty(size + 64, dtype)

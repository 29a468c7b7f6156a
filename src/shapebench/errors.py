"""The errors that shapebench raises on purpose."""


class ShapebenchError(Exception):
    """Base of every error below."""


class InputError(ShapebenchError, ValueError):
    """An argument cannot be used as given."""


class LandmarkError(InputError):
    """What a method returned cannot be scored."""


class ScreeningError(InputError):
    """Some shapes would ruin a model or a measure: they seem to be mirrored, out of order or damaged.

    Attributes:
        indices: of all the shapes at fault.
    """

    indices: tuple[int, ...] = ()


class FormatError(InputError):
    """A file cannot be read, or can be read in more than one way."""


class ForeignFormatError(FormatError):
    """A file is not one of shapebench's own at all, or is too damaged to tell."""


class NewerFormatError(FormatError):
    """A file is sound, but from a later version. It must not be taken for damaged, and replaced."""

    @classmethod
    def check(cls, found: int, known: int, what: str) -> None:
        if found > known:
            raise cls(f"{what} format version {found} needs a newer shapebench; upgrade shapebench")


class MethodError(ShapebenchError, RuntimeError):
    """A correspondence method failed to run."""


class DeviceError(ShapebenchError, RuntimeError):
    """The GPU that was asked for cannot be used."""


class MissingExtraError(ShapebenchError, ImportError):
    """A feature needs an optional dependency that is not installed."""

"""PyTorch modules as methods, through stand-ins that behave as its `Module` and `Tensor` do."""

import numpy as np
import pytest

import shapebench as sb

SETTINGS = {"n_shapes": 8, "n_samples": 30, "rounds": 1, "rng": 0, "threads": 1}


class Tensor:
    requires_grad = True

    def __init__(self, values):
        self.values = values

    def __array__(self, dtype=None, copy=None):
        return self.numpy()

    def __iter__(self):
        return map(Tensor, self.values)

    def numpy(self):
        if self.requires_grad:
            raise RuntimeError("Can't call numpy() on Tensor that requires grad.")
        return self.values

    def detach(self):
        detached = Tensor(self.values)
        detached.requires_grad = False
        return detached

    def cpu(self):
        return self

    double = cpu


class Module:
    def __call__(self, *args, **kwargs):
        self.called = True  # where its hooks run
        return self.forward(*args, **kwargs)


class Plain(Module):
    def forward(self, contours, *, closed, n_landmarks, wrap=Tensor):
        return wrap(sb.methods.get("arc-length")(contours, closed=closed, n_landmarks=n_landmarks))


class Seeded(Plain):
    def forward(self, contours, *, closed, n_landmarks, rng):
        self.rng = rng
        return super().forward(contours, closed=closed, n_landmarks=n_landmarks)


@pytest.fixture(scope="module")
def expected():
    return sb.evaluate("arc-length", "kidney", **SETTINGS)


def test_forward_gets_rng_only_if_it_takes_it(expected):
    plain, seeded = Plain(), Seeded()
    assert sb.evaluate(plain, "kidney", **SETTINGS) == expected
    assert sb.evaluate(seeded, "kidney", **SETTINGS) == expected
    assert plain.called
    assert isinstance(seeded.rng, np.random.Generator)


def test_a_module_by_name_has_the_options_of_its_forward(expected, monkeypatch):
    monkeypatch.setattr(sb, "network", Plain(), raising=False)
    method = sb.methods.get("shapebench:network", wrap=lambda shapes: [Tensor(shape) for shape in shapes])
    assert sb.evaluate(method, "kidney", **SETTINGS) == expected
    with pytest.raises(sb.InputError, match="no option 'warp'; its options are wrap"):
        sb.methods.get("shapebench:network", warp=1)


def test_tensors_are_taken_wherever_arrays_are():
    _, key = sb.generate("kidney", n_shapes=8, rng=0)
    tensor, settings = Tensor(key.landmarks.copy()), {"n_samples": 30, "rounds": 1}
    assert sb.score(tensor, key, **settings) == sb.score(key.landmarks, key, **settings)
    assert sb.paired_distances(tensor, key.landmarks) == pytest.approx(0, abs=1e-12)

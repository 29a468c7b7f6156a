"""The GPU's matrix kernel against the CPU's, and against a product of masks on that GPU. Needs PyTorch."""

import pytest

import mask_peer
import shapebench as sb
from shapebench import matching
from shapebench.jaccard import devices, raster
from shapebench.jaccard.layout import Layout
from shapebench.jaccard.polygons import pack, spread
from workloads import ANATOMIES, model, polygons, seconds

try:
    devices.check("cuda")
except sb.ShapebenchError as error:
    pytest.skip(str(error), allow_module_level=True)
torch = pytest.importorskip("torch")


def ms(function, repeats=15):
    function()
    return 1e3 * seconds(function, repeats)[0]


def sets(name, n=2000):
    return [polygons(model(name, "built-in"), seed, n=n) for seed in (0, 1)]


def mask_distances(first, second, areas):
    """On the tensor cores, from half-precision masks. The sums are in single precision, so they are exact."""
    both = torch.mm(first, second.T, out_dtype=torch.float32)
    return 1 - both / (areas[0][:, None] + areas[1] - both)


def uploaded(masks):
    halves = [torch.from_numpy(side).cuda().half() for side in masks]
    return *halves, [side.sum(1, dtype=torch.float32) for side in halves]


@pytest.mark.parametrize("name", ANATOMIES)
def test_the_kernel_alone(name, note):
    """Input and output stay where the work is done. The spans are those that a matching uses."""
    from numba import cuda

    from shapebench.jaccard.kernels import overlaps_cuda

    shapes = sets(name)
    packed = [pack(side, "a") for side in shapes]
    grid = Layout.for_pilots([spread(side, 6) for side in packed], matching.target_noise(2000)).grid
    a, b = raster.rasterise([side.take(side.by_likeness()) for side in packed], grid, 1)
    out, masks = raster.empty_costs(2000, 2000), uploaded(mask_peer.masks(*shapes))
    stream = cuda.per_thread_default_stream()
    gpu = ms(
        lambda: ([overlaps_cuda.launch(a, slice(0, 2000), b, stream) for _ in range(10)], cuda.synchronize())
    )
    peer = ms(lambda: ([mask_distances(*masks) for _ in range(10)], torch.cuda.synchronize()))
    core = ms(lambda: raster.block_distances(a, slice(0, 2000), b, out))
    note(f"GPU {gpu / 10:.2f} ms, one core {core:.1f} ms, masks on the GPU {peer / 10:.2f} ms")
    assert (raster.block_distances(a, slice(0, 2000), b, None, "cuda").costs == out[:2000, :2000]).all()


@pytest.mark.parametrize("name", ANATOMIES)
def test_from_polygons_to_a_matrix_in_memory(name, note):
    a, b = sets(name)
    masks = list(mask_peer.masks(a, b))
    drawing = ms(lambda: list(mask_peer.masks(a, b)), 1)
    product = ms(lambda: mask_distances(*uploaded(masks)).cpu(), 5)
    for threads in (2, None):
        cpu, gpu = (
            ms(lambda d=device, t=threads: sb.jaccard_distance_matrix(a, b, threads=t, device=d), 5)
            for device in ("cpu", "cuda")
        )
        note(f"{threads or 'all'} threads: CPU {cpu:.0f} ms, GPU {gpu:.0f} ms")
    note(f"masks: {drawing:.0f} ms to draw, {product:.0f} ms to upload, multiply and fetch")
    ours = sb.jaccard_distance_matrix(a, b, device="cuda")
    assert (ours == sb.jaccard_distance_matrix(a, b)).all()
    assert abs(ours - mask_distances(*uploaded(masks)).cpu().numpy()).max() < 0.02


@pytest.mark.parametrize(("n", "repeats"), [(2000, 15), (20_000, 1)])
@pytest.mark.parametrize("name", ANATOMIES)
def test_a_matching(name, n, repeats, note):
    a, b = sets(name, n)
    sb.matching_distance(a[:2000], b[:2000], device="cuda")
    for threads in (2, None):
        (cpu, theirs), (gpu, ours) = (
            seconds(lambda d=device, t=threads: sb.matching_distance(a, b, threads=t, device=d), repeats)
            for device in ("cpu", "cuda")
        )
        note(f"{threads or 'all'} threads: CPU {1e3 * cpu:.0f} ms, GPU {1e3 * gpu:.0f} ms")
        assert ours.distance == theirs.distance

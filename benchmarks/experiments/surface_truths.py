"""The built-in surfaces beside real ones, and their picture. The real sets need SHAPEBENCH_DATA.

python benchmarks/experiments/surface_truths.py calibration
python benchmarks/experiments/surface_truths.py soundness
python benchmarks/experiments/surface_truths.py gallery docs/images/surface-truths.png
"""

import sys
from pathlib import Path

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.collections import PolyCollection
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from PIL import Image

import shapebench as sb

sys.path.insert(0, str(Path(__file__).parents[2] / "tests"))
from surfaces import test_surface_truths as measures

NAMES = sb.truths.SUITES["surfaces"]

# Two views of each truth: the direction to the eye, and the one that is up on the page.
VIEWS = {
    "bump-3d": [((0.4, -1, 0.6), (0, 0, 1)), ((0, -1, 0.05), (0, 0, 1))],
    "hippocampus-3d": [((0.2, 0.1, 1), (0, 1, 0)), ((1, 0.9, 0.7), (0, 0, 1))],
    "femur-3d": [((0, -1, 0), (0, 0, 1)), ((1, 0.1, 0), (0, 0, 1))],
    "vertebra-3d": [((0.5, -0.6, 1), (0, 0, 1)), ((1, 0, 0.1), (0, 0, 1))],
}
LIGHT = np.array([-0.35, 0.45, 0.82])
BONE, MINUS, PLUS = "#f2e8d5", "#9cc8f0", "#ffbf86"


def calibration():
    print("| set | deviation | modes for 95% | from the mean | between pairs | width, thickness |")
    rows = {f"real {name}": measures.real_variation(name) for name in measures.REAL_BONES}
    for name in NAMES[1:]:
        model = sb.load_model(name)
        rows[f"`{name}`"] = measures.variation(model.sample(400, rng=0), model.faces)
    for name, (deviation, n_modes, from_mean, between, (width, thickness)) in rows.items():
        print(
            f"| {name} | {deviation:.3f} | {n_modes} | {from_mean:.3f} | {between:.3f} | "
            f"{width:.2f}, {thickness:.2f} |"
        )
    print("\n| aligned by moments | between pairs | width, thickness |")
    model = sb.load_model("hippocampus-3d")
    samples = measures.meshes(model.sample(100, rng=0), model.faces)
    for name, solids in ("real hippocampi", measures.real_hippocampi(100)), ("`hippocampus-3d`", samples):
        between, (width, thickness) = measures.without_correspondence(solids)
        print(f"| {name} | {between:.3f} | {width:.2f}, {thickness:.2f} |")


def soundness(count="1000"):
    print("| truth | vertices | modes | for 95% | self-crossing | least volume, as a share of the mean's |")
    for name in NAMES:
        model = sb.load_model(name)
        shapes, faces = model.sample(int(count), rng=0), model.faces
        crossing = sum(measures.crosses_itself(shape, faces) for shape in shapes)
        least = min(measures.volume(shape, faces) for shape in shapes) / measures.volume(model.mean, faces)
        print(
            f"| `{name}` | {model.n_landmarks:,} | {len(model.modes)} | {model.n_modes(0.95)} | "
            f"{crossing} of {len(shapes):,} | {least:.2f} |",
            flush=True,
        )


def draw(axes, vertices, faces, view, colour, *, edges=False):
    """Shaded triangles, painted from the back to the front."""
    eye, up = view
    right = np.cross(up, eye)
    frame = np.array([right, np.cross(eye, right), eye])
    corners = (vertices @ frame.T / np.linalg.norm(frame, axis=1))[faces]
    corners = corners[np.argsort(corners[..., 2].mean(axis=1))]
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    normals /= np.linalg.norm(normals, axis=1, keepdims=True)
    front = normals[:, 2] > 0
    colours = np.outer(0.4 + 0.6 * np.maximum(normals[front] @ LIGHT, 0), to_rgb(colour))
    edge_colours = 0.6 * colours if edges else colours
    axes.add_collection(PolyCollection(corners[front, :, :2], fc=colours, ec=edge_colours, lw=0.3))
    axes.autoscale()
    axes.set(aspect="equal", xticks=[], yticks=[], frame_on=False)


def gallery(output):
    titles = ("mean", "another view", "mode 1, −2.5 SD", "+2.5 SD", "mode 2, −2.5 SD", "+2.5 SD", "a sample")
    figure = Figure(figsize=(12, 8.4), layout="constrained")
    grid = figure.subplots(
        len(NAMES), len(titles), height_ratios=(0.8, 1.4, 2.2, 1), sharey="row", sharex="row"
    )
    for row, name in zip(grid, NAMES, strict=True):
        model = sb.load_model(name)
        main_view, side_view = VIEWS[name]
        draw(row[0], model.mean, model.faces, main_view, BONE, edges=True)
        draw(row[1], model.mean, model.faces, side_view, BONE)
        shapes = [model.mean + step * mode for mode in model.deviations[:2] for step in (-2.5, 2.5)]
        shapes.append(model.sample(1, rng=0)[0])
        for axes, shape, colour in zip(row[2:], shapes, (MINUS, PLUS, MINUS, PLUS, BONE), strict=True):
            draw(axes, shape, model.faces, main_view, colour)
        row[0].set_ylabel(name, size=11)
    for axes, title in zip(grid[0], titles, strict=True):
        axes.set_title(title, size=10)
    figure.set_dpi(110)
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    image = Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")
    image.quantize(128).save(output, optimize=True)  # a palette keeps the file small


if __name__ == "__main__":
    parts = {"calibration": calibration, "soundness": soundness, "gallery": gallery}
    if len(sys.argv) < 2 or sys.argv[1] not in parts:
        sys.exit(__doc__)
    parts[sys.argv[1]](*sys.argv[2:])

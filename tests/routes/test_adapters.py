"""The adapters, against the real packages."""

import importlib.util
import sys
import warnings
from concurrent.futures import ThreadPoolExecutor, wait

import numpy as np
import pytest

import shapebench as sb
from shapebench import alignment
from shapebench.benchmark.calling import run_method
from shapebench.curves import polylines, preshapes
from shapebench.curves.correspondence import correspondence_errors
from shapebench.curves.placement import place

NAMES = ["fdasrsf", "ktch", "pycpd"]


def adapter(name, **options):
    if not importlib.util.find_spec(name):
        pytest.skip(f"{name} is not installed")
    return sb.methods.get(name, **options)


def run(method, contours, closed, m=32):
    return sb.methods.call(method, contours, closed=closed, n_landmarks=m, rng=None, threads=1)


@pytest.mark.parametrize("truth", ["hand", "bump"])
@pytest.mark.parametrize("name", NAMES)
def test_landmarks_are_in_order_on_the_contours_and_better_than_their_start(name, truth, capfd, recwarn):
    _, key = sb.generate(truth, n_shapes=8, rng=0)
    ours, even = (place(run_method(method, key, threads=1), key) for method in (adapter(name), "arc-length"))
    errors = [
        correspondence_errors(p.positions, p.true_positions, closed=key.challenge.closed)[1].mean()
        for p in (ours, even)
    ]
    assert ours.out_of_order == 0
    assert errors[0] < errors[1]
    assert capfd.readouterr() == ("", "")
    assert not recwarn


@pytest.mark.parametrize("name", NAMES)
def test_copies_with_other_poses_starts_and_directions_get_the_same_landmarks(name):
    outline = polylines.as_complex(sb.generate("callosum", n_shapes=2, rng=0)[0].contours[0])
    factors = np.array([1, -300j, 0.01 + 0.01j, -1])
    copies = [outline, np.roll(outline, 200), np.roll(outline, 77)[::-1], np.append(outline, outline[0])]
    contours = [polylines.as_points(copy * factor) for copy, factor in zip(copies, factors, strict=True)]
    found = polylines.as_complex(run(adapter(name), contours, closed=True)) / factors[:, None]
    assert abs(found - found[0]).max() < 0.01 * np.ptp(outline.real)


def test_ktch_results_are_mapped_back_without_sliding_them_further():
    """On polygons of equal edges, ktch's own output and the adapter's are one shape."""
    method = adapter("ktch", max_iterations=3)
    from ktch.landmark import GeneralizedProcrustesAnalysis, define_curve_sliders

    headings = np.linspace(0, 4, 15) + 0.15 * np.random.default_rng(0).normal(size=(6, 15))
    polygons = polylines.as_points(np.cumsum(np.pad(np.exp(1j * headings), ((0, 0), (1, 0))), axis=1))
    analysis = GeneralizedProcrustesAnalysis(curves=define_curve_sliders(range(16)), max_iter=3)
    with pytest.warns(UserWarning, match="did not converge"):
        direct = analysis.fit_transform(alignment.align(polygons).reshape(6, -1)).reshape(6, 16, 2)
    found = run(method, polygons, closed=False, m=16)
    assert abs(found - polygons).max() > 0.05
    overlaps = (preshapes.of(direct) * preshapes.of(found).conj()).sum(axis=1)
    assert abs(overlaps) == pytest.approx(1, abs=1e-10)


@pytest.mark.parametrize("name", NAMES)
def test_a_missing_package_names_the_extra(name, monkeypatch):
    for module in (name, f"{name}.landmark"):
        monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(sb.MissingExtraError, match='"adapters" extra'):
        sb.evaluate(name, "kidney", n_shapes=3)


@pytest.mark.parametrize(("name", "option"), [("fdasrsf", "lam"), ("ktch", "criterion"), ("pycpd", "beta")])
def test_a_bad_option_is_named(name, option):
    with pytest.raises(sb.InputError, match=option):
        sb.evaluate(sb.methods.get(name, **{option: -1}), "kidney", n_shapes=3)


@pytest.mark.parametrize("names", [("pycpd", "fdasrsf"), ("ktch", "ktch"), ("fdasrsf", "ktch")])
def test_adapters_in_two_threads_leave_the_hosts_output_and_filters_alone(names, capsys):
    contours = sb.generate("kidney", n_shapes=4, rng=0)[0].contours
    methods = [adapter(name) for name in names]
    stdout, filters, lines = sys.stdout, list(warnings.filters), 0
    with ThreadPoolExecutor(2) as pool:
        calls = [pool.submit(run, method, contours, closed=False, m=16) for method in methods]
        while wait(calls, timeout=0.002).not_done:
            print("host")
            lines += 1
    assert sys.stdout is stdout
    assert warnings.filters == filters
    assert capsys.readouterr().out == "host\n" * lines
    for method, call in zip(methods, calls, strict=True):
        assert np.array_equal(call.result(), run(method, contours, closed=False, m=16))

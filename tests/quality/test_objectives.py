import math

import numpy as np
import pytest
from scipy import integrate, optimize, stats

from shapebench import InputError, quality
from shapebench.quality import costs

CIRCLE = np.column_stack([f(np.arange(12) * np.pi / 6) for f in (np.cos, np.sin)])


def with_deviations(deviations, n, seed=0):
    """Landmarks whose modes have exactly these rms scores, and no others."""
    rng = np.random.default_rng(seed)
    scores = rng.standard_normal((n, len(deviations)))
    scores = np.linalg.qr(scores - scores.mean(axis=0))[0] * math.sqrt(n) * deviations
    axes = np.linalg.qr(rng.standard_normal((CIRCLE.size, len(deviations))))[0]
    return CIRCLE + (scores @ axes.T).reshape(n, -1, 2)


def test_description_length_has_the_reference_values_in_each_case():
    shapes = with_deviations([0.02, 0.002 * (1 + 1e-9), 0.001, 1e-5], 800)
    length = quality.description_length(shapes, quantum=0.001, max_deviation=1, align=False)
    assert length.by_mode[:4] == pytest.approx([3545.7584, 1708.2955, 1407.1705, 0], abs=1e-4)
    assert length.cases == ("full", "full", "low", *["free"] * 21)
    assert length.total == pytest.approx(3545.7584 + 1708.2955 + 1407.1705, abs=1e-3)
    assert length.accuracies[:4] == pytest.approx(np.array([0.02, 0.002, 0.002, 0]) * math.sqrt(12 / 800))
    assert length.parameters[0] == pytest.approx(math.log(0.998) + 1 - 2 * math.log(length.accuracies[0]))


def shortest_message(deviation, n, quantum, top):
    """A search for the best accuracy, with the mean length integrated and not expanded in a series."""

    def length(accuracy):
        def data(sent):
            return n * (math.log(sent * math.sqrt(2 * math.pi) / quantum) + deviation**2 / (2 * sent**2))

        mean = integrate.quad(data, deviation - accuracy / 2, deviation + accuracy / 2)[0] / accuracy
        return math.log((top - 2 * quantum) / accuracy) + 1 + abs(math.log(accuracy)) + mean

    bounds = (deviation / 1000, 1.9 * deviation)
    return optimize.minimize_scalar(length, bounds=bounds, options={"xatol": 1e-9})


@pytest.mark.parametrize(("deviation", "n"), [(0.05, 800), (0.5, 100), (30, 800)])
def test_the_accuracy_and_the_length_agree_with_a_search_over_the_exact_mean_length(deviation, n):
    best = shortest_message(deviation, n, 0.001, 100)
    found = quality.description_length(
        with_deviations([deviation], n), quantum=0.001, max_deviation=100, align=False
    )
    assert found.accuracies[0] == pytest.approx(best.x, rel=0.05)
    assert found.total == pytest.approx(best.fun, abs=0.05)


@pytest.mark.parametrize("n", [2, 3, 5, 12, 40])
def test_for_few_shapes_the_length_is_within_a_nat_of_the_exact_one(n):
    found = quality.description_length(with_deviations([0.05], n), quantum=0.001, align=False)
    assert found.total == pytest.approx(shortest_message(0.05, n, 0.001, 1).fun, abs=1)


def test_the_data_part_is_the_length_of_the_quantised_scores():
    scores = np.random.default_rng(0).normal(0, 0.05, 5000)
    scores -= scores.mean()
    shapes = np.tile(CIRCLE, (5000, 1, 1))
    shapes[:, 0, 0] += scores
    bins = stats.norm(0, scores.std()).cdf(np.round(scores, 3)[:, None] + [-0.0005, 0.0005])
    length = quality.description_length(shapes, quantum=0.001, align=False)
    assert length.data[0] == pytest.approx(-np.log(np.diff(bins)).sum(), rel=1e-4)


def test_far_above_the_cut_all_three_rank_models_as_the_plain_determinant_does():
    rng = np.random.default_rng(1)
    spectra = np.exp(rng.uniform(math.log(0.02), math.log(0.5), (25, 6)))
    models = [with_deviations(deviations, 2000, seed) for seed, deviations in enumerate(spectra)]
    expected = np.argsort(np.log(spectra).sum(axis=1))
    assert (expected != np.argsort((spectra**2).sum(axis=1))).any()
    for measure in (
        lambda shapes: quality.description_length(shapes, quantum=1e-4, align=False).total,
        lambda shapes: quality.determinant(shapes, cutoff=2e-4, align=False),
        lambda shapes: quality.thodberg_length(shapes, cutoff=2e-4, align=False),
    ):
        assert np.argsort([measure(shapes) for shapes in models]).tolist() == expected.tolist()


def test_thodbergs_form_is_the_full_length_for_large_n():
    variances, n = np.array([0, 1e-6, 9e-6, 1e-4, 1e-2]), 10**6
    full = costs.message(variances, n, 0.0015, 1)[0]
    assert (full - full[0]) * 2 / n == pytest.approx(costs.thodberg(variances, 0.003)[0], rel=1e-5)


def test_the_simple_objectives_have_their_closed_forms():
    shapes = with_deviations([0.03, 0.0015], 50)
    assert quality.thodberg_length(shapes, align=False) == pytest.approx(1 + math.log(100) + 0.25)
    covariance = np.cov(shapes.reshape(50, -1).T, bias=True)
    expected = np.linalg.slogdet(np.eye(24) + covariance / 0.003**2)[1]
    assert quality.determinant(shapes, align=False) == pytest.approx(expected)


def test_tiny_eigenvalues_cannot_take_the_determinant_over():
    better, worse = with_deviations([0.02, 1e-5, 1e-5], 50), with_deviations([0.04, 1e-12, 0], 50)
    assert quality.determinant(better, align=False) < quality.determinant(worse, align=False)


@pytest.mark.parametrize(
    "cost",
    [
        lambda v: costs.determinant(v, 0.003),
        lambda v: costs.thodberg(v, 0.003),
        lambda v: costs.message(v, 800, 0.0015, 100),
        lambda v: costs.message(v, 5, 0.0015, 100),
    ],
)
def test_slopes_agree_with_finite_differences(cost):
    variances = np.array([1e-6, 8e-6, 1e-5, 1e-3, 0.7, 400])
    rise = cost(variances * (1 + 1e-5))[0] - cost(variances * (1 - 1e-5))[0]
    assert cost(variances)[1] == pytest.approx(rise / (2e-5 * variances), rel=1e-6)


@pytest.mark.parametrize("n", [2, 7])
def test_copies_of_one_shape_in_any_frame_cost_nothing(n):
    z = (CIRCLE @ [1, 2j]) * (np.arange(1, n + 1) * np.exp(1j * np.arange(n)))[:, None] + 5
    shapes = np.stack([z.real, z.imag], axis=-1)
    assert quality.determinant(shapes) == quality.thodberg_length(shapes) == 0
    length = quality.description_length(shapes)
    assert (length.total, length.cases) == (0, ("free",) * (n - 1))


def test_constants_that_cannot_code_the_shapes_are_refused():
    shapes = with_deviations([3.0], 10)
    with pytest.raises(InputError, match="exceeds max_deviation"):
        quality.description_length(shapes, align=False)
    with pytest.raises(InputError, match="two quanta"):
        quality.description_length(shapes, quantum=0.5)
    with pytest.raises(InputError, match="cutoff"):
        quality.determinant(shapes, cutoff=0)

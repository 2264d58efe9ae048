import math
from dataclasses import astuple

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from pytest import approx

from antiphon.benchmarks import statistics as s

pytestmark = pytest.mark.filterwarnings("error")


@pytest.mark.parametrize(
    ("successes", "total", "printed"), [(613, 1248, [49.12, 46.35, 51.89]), (1420, 2760, [51.45, 49.58, 53.31])]
)
def test_wilson_intervals_are_those_of_mtalk_bench(successes, total, printed):
    assert [round(100 * share, 2) for share in astuple(s.share_interval(successes, total))[:3]] == printed


def test_the_spread_is_that_of_realtalk():
    assert round(s.sample_sd([46.56, 51.76, 39.43, 42.52]), 2) == 5.33


def test_a_mean_has_the_interval_of_normal_theory_in_any_order():
    values = np.random.default_rng(0).normal(10, 2, 400)
    estimate, half = s.mean_interval(values, 1), 1.96 * values.std() / 20
    assert (estimate.low, estimate.high) == approx((values.mean() - half, values.mean() + half), abs=0.02)
    assert astuple(estimate) == approx(astuple(s.mean_interval(values[::-1], 1)))
    assert estimate.low != s.mean_interval(values, 2).low


def test_a_percentile_lies_in_its_interval():
    estimate = s.percentile_interval(range(101), 95, 0)
    assert 85 < estimate.low < estimate.value == 95 < estimate.high <= 100


def test_any_statistic_is_bootstrapped_over_the_draws_that_define_it():
    votes = [("a", 1), ("a", 0), ("a", 1), ("a", 1), ("b", 0), ("b", 1)]

    def wins(drawn):
        return {name: np.mean([won for who, won in drawn if who == name]) for name, _ in drawn}

    both = s.bootstrap_each(votes, wins, 0, 200)
    assert both["a"].value == 0.75 and both["b"] == s.Estimate(0.5, 0, 1, 6)
    assert s.bootstrap(votes, lambda drawn: wins(drawn).get("b"), 0, 200) == both["b"]


def test_paired_tests_match_students_sleep_data():
    gains = [1.2, 2.4, 1.3, 1.3, 0.0, 1.0, 1.8, 0.8, 4.6, 1.4]
    assert astuple(s.paired_t(gains)) == approx((4.0621, 0.002833, 10, 4.0621 / math.sqrt(10)), rel=1e-3)
    assert s.wilcoxon(gains) == s.Significance(0, approx(2 / 2**9), 9)


def test_rank_tests_match_worked_examples():
    assert s.kruskal_wallis([[1, 2, 3], [], [4, 5, 6], [7, 8, 9]]) == s.Significance(
        approx(7.2), approx(math.exp(-3.6)), 9
    )
    assert s.mann_whitney([1, 2, 3], [4, 5, 6]) == s.Significance(0, approx(2 / 20), 6, approx(-3))


def test_the_permutation_test_nears_the_exact_one():
    result = s.permutation_test([1] * 8 + [-1] * 2, 0)
    assert (result.statistic, result.p) == approx((0.6, 112 / 1024), abs=0.01)
    assert s.permutation_test([1, -1], 0).p == 1


def test_holm_keeps_the_order_and_passes_over_missing_tests():
    assert s.holm([0.04, None, 0.01, 0.03, 0.9]) == [approx(0.09), None, approx(0.04), approx(0.09), 0.9]


def test_far_values_are_left_out():
    assert s.without_outliers([1, 2, 3, 4, 8.18]) == [1, 2, 3, 4, 8.18]  # the limit is 3 + 3.5 * 1.4826
    assert s.without_outliers([1, 2, 3, 4, 8.2]) == [1, 2, 3, 4]
    assert s.without_outliers([0, 0, 0, 1]) == [0, 0, 0, 1]
    assert s.trimmed_mean([-500, *range(1, 20), 9000]) == 10


def test_kappa_matches_a_worked_example():
    first, second = "y" * 25 + "n" * 25, "y" * 20 + "n" * 5 + "y" * 10 + "n" * 15
    assert s.cohens_kappa(first, second) == approx(0.4)


@pytest.mark.parametrize("values", [[], [3], [3, 3, 3], [0.3 - 0.2, 0.2 - 0.1]])
def test_too_little_to_go_on_gives_none(values):
    expected = s.Estimate(approx(values[0]) if values else None, None, None, len(values))
    assert s.mean_interval(values, 0) == s.percentile_interval(values, 95, 0) == expected
    assert s.bootstrap(values, max, 0, 10) == expected
    assert s.paired_t(values) is s.kruskal_wallis([values, values]) is s.mann_whitney(values, values) is None
    zeros = [0] * len(values)
    assert s.wilcoxon(zeros) is s.permutation_test(zeros, 0) is s.cohens_kappa(zeros, zeros) is None
    assert s.share_interval(0, 0) == s.Estimate(None, None, None, 0)


def test_a_missing_value_is_not_dropped_in_silence():
    with pytest.raises(ValueError, match="finite"):
        s.mean_interval([1, None], 0)


scores = st.lists(st.sampled_from([-2, 0, 0.1, 1, 5]), max_size=5)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(scores, scores)
@example([1, 1], [5])
def test_no_input_gives_nan_or_a_warning(a, b):
    tests = [s.paired_t(a), s.wilcoxon(a), s.kruskal_wallis([a, b]), s.mann_whitney(a, b), s.permutation_test(a, 0, 9)]
    assert all(0 <= test.p <= 1 for test in tests if test)
    numbers = [number for result in [*tests, s.mean_interval(a, 0)] if result for number in astuple(result)]
    assert all(number is None or math.isfinite(number) for number in [*numbers, s.trimmed_mean(a), s.sample_sd(a)])

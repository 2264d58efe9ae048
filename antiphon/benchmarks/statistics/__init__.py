"""The statistics of all suites. What the data cannot support is None, and never NaN."""

from antiphon.benchmarks.statistics.agreement import cohens_kappa
from antiphon.benchmarks.statistics.intervals import (
    Estimate,
    bootstrap,
    bootstrap_each,
    mean_interval,
    percentile_interval,
    share_interval,
)
from antiphon.benchmarks.statistics.significance import (
    Significance,
    holm,
    kruskal_wallis,
    mann_whitney,
    paired_t,
    permutation_test,
    wilcoxon,
)
from antiphon.benchmarks.statistics.spread import sample_sd, trimmed_mean, without_outliers

__all__ = [
    "Estimate",
    "Significance",
    "bootstrap",
    "bootstrap_each",
    "cohens_kappa",
    "holm",
    "kruskal_wallis",
    "mann_whitney",
    "mean_interval",
    "paired_t",
    "percentile_interval",
    "permutation_test",
    "sample_sd",
    "share_interval",
    "trimmed_mean",
    "wilcoxon",
    "without_outliers",
]

"""How far values lie apart, and means that the farthest do not sway."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray
from scipy import stats

Values = NDArray[np.float64]

MAD_TO_SD = 1.4826
ROUNDING = 1e-12  # 0.3 - 0.2 and 0.2 - 0.1 are the same difference


def as_values(values: Iterable[float]) -> Values:
    """A missing value is for the suite to count and show, so none is dropped here."""
    array = np.array(list(values), np.float64)
    if not np.isfinite(array).all():
        raise ValueError("statistics take finite numbers only")
    return array


def varies(values: Values) -> bool:
    return len(values) > 1 and bool(np.ptp(values) > ROUNDING * np.abs(values).max())


def sample_sd(values: Iterable[float]) -> float | None:
    array = as_values(values)
    return float(array.std(ddof=1)) if len(array) > 1 else None


def trimmed_mean(values: Iterable[float], share: float = 0.05) -> float | None:
    """Of the values from the percentile `share` to the percentile 1 - `share`. Two values are both kept."""
    if not len(array := as_values(values)):
        return None
    low, high = np.quantile(array, [share, 1 - share])
    kept = array[(low <= array) & (array <= high)]
    return float((kept if len(kept) else array).mean())


def without_outliers(values: Iterable[float], limit: float = 3.5) -> list[float]:
    """Those within `limit` robust standard deviations of the median. If most are equal there is no scale: all stay."""
    array = as_values(values)
    if varies(array) and (scale := MAD_TO_SD * stats.median_abs_deviation(array)) > ROUNDING * np.abs(array).max():
        array = array[np.abs(array - np.median(array)) <= limit * scale]
    return [float(value) for value in array]

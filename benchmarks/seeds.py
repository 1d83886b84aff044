"""Words for comparisons that are repeated over seeds."""

import numpy as np
from scipy.stats import ttest_rel

from ecgpipe.report.tables import markdown

SEEDS = range(5)
SIGNIFICANT = 0.05


def spread(values, digits=3):
    return f"{np.mean(values):.{digits}f} ± {np.std(values, ddof=1):.{digits}f}"


def verdict(ours, reference):
    """Higher is better. A paired t-test over the seeds decides."""
    gains = np.subtract(ours, reference)
    clear = gains.any() and ttest_rel(ours, reference).pvalue < SIGNIFICANT
    outcome = ("better" if gains.mean() > 0 else "worse") if clear else "no clear difference"
    return f"{outcome} (wins {(gains > 0).sum()} of {len(gains)})"


def table_of(header, rows):
    return markdown([dict(zip(header, row, strict=True)) for row in rows])

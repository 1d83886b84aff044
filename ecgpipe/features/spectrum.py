"""Power in bands of frequency, within the QRS complex and after it.

High frequencies show a fragmented QRS complex. They also show the recorder's filters and noise, so where
classes were recorded on different equipment, a model learns the equipment from these.
"""

from itertools import pairwise

import numpy as np

from ecgpipe.beats.sliding import local_quantiles
from ecgpipe.beats.windows import cut
from ecgpipe.features.dominant import RATE

_HIGH_EDGES_HZ = (15, 25, 35, 45, 55, 65, 80, 100, 125)
_STRETCHES = {"qrs": ((-0.1, 0.1), (0, *_HIGH_EDGES_HZ)), "st_t": ((0.12, 0.52), (0, 4, 8, *_HIGH_EDGES_HZ))}
_FLOOR = 1e-8
_NEARBY_BEATS, _QUANTILE = 20, 0.4  # Noise only adds power, so a value below the median is the steadier.


def spectrum_features(signal: np.ndarray, fs: float, peaks: np.ndarray) -> dict[str, np.ndarray]:
    """Each has shape (beats, leads), and is steadied over the neighbouring beats."""
    named = {}
    for name, (span, edges) in _STRETCHES.items():
        slopes = np.diff(cut(signal, fs, peaks, span, round((span[1] - span[0]) * RATE) + 1))
        power = np.square(np.abs(np.fft.rfft(slopes * np.hanning(slopes.shape[2]), RATE)))  # 1 Hz a bin
        for low, high in pairwise(edges):
            level = np.log(power[..., low:high].mean(axis=2) + _FLOOR)
            named[f"{name}_{low}_to_{high}_hz"] = np.column_stack(
                [local_quantiles(lead, _NEARBY_BEATS, _QUANTILE)[0] for lead in level.T]
            )
    return named

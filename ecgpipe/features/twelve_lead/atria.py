"""The P wave of the median beat: the PR interval, and the signs of enlarged atria."""

import numpy as np

from ecgpipe.beats.windows import TINY
from ecgpipe.features.scales import FINE_MV, compressed, excess
from ecgpipe.features.twelve_lead.beat import MedianBeat, above_chord, read, smoothed
from ecgpipe.features.twelve_lead.leads import rows

_STEP_S = 0.008
_SEARCHED_S = np.arange(0.264, 0.024, -_STEP_S)  # Before the QRS complex.
_HALF_WIDTH_S, _REACH_S = 0.056, 0.08
_T_END_S = 0.44  # At 60 beats a minute.
_UNLIKELY = 0.25  # The weight of a bump that is upside down, or that may be the last beat's T wave.
_LONG_PR_S, _TALL_MV = 0.19, 0.17
_CLEAR_MV = 0.15  # The size of a P wave over all leads together.
_EDGE_SHARES = (0.06, 0.94)
_II, _AVR, _AVL, _V1 = rows("II aVR aVL V1")
_CLEAR_LEADS = rows("I II III aVR aVL aVF V4 V5 V6")


def _peak_time(beat: MedianBeat) -> float:
    def around(offset_s: float) -> np.ndarray:
        return smoothed(read(beat.signal, beat.onset_s + np.minimum(offset_s - _SEARCHED_S, 0)))

    bump = around(0) - (around(-_HALF_WIDTH_S) + around(_HALF_WIDTH_S)) / 2
    score = np.square(bump[_CLEAR_LEADS]).sum(axis=0)
    score[bump[_II] < bump[_AVR]] *= _UNLIKELY
    score[beat.rr_s - _SEARCHED_S < _T_END_S * beat.rr_s**0.5] *= _UNLIKELY
    return float(beat.onset_s - _SEARCHED_S[score.argmax()])


def atrial_inputs(beat: MedianBeat) -> dict[str, float]:
    peak_s = _peak_time(beat)
    times = peak_s + np.arange(-_REACH_S, _REACH_S + _STEP_S / 2, _STEP_S)
    wave = above_chord(smoothed(read(beat.signal, np.minimum(times, beat.onset_s))))
    moved = np.cumsum(np.square(np.diff(wave)).sum(axis=0) + TINY)
    onset_s, end_s = np.interp(_EDGE_SHARES, np.append(0, moved / moved[-1]), times)
    size = np.linalg.norm(wave, axis=0).max()
    middle = len(times) // 2
    return {
        "pr_interval": beat.onset_s - onset_s,
        # Where there is hardly a P wave, as in atrial fibrillation, the interval is that of some noise.
        "pr_prolonged": excess(beat.onset_s - onset_s, _LONG_PR_S, 0.012) * np.tanh((size / _CLEAR_MV) ** 2),
        "p_length": end_s - onset_s,
        "p_size": np.log(size + FINE_MV),
        "p_level II": compressed(wave[_II].max()),
        "p_level aVL": compressed(wave[_AVL, middle - 2 : middle + 3].mean()),
        "p_tall": excess(wave[_II].max(), _TALL_MV, 0.03),
        "p_terminal_depth": compressed(-wave[_V1, middle:].min(), FINE_MV),
        "p_fall": compressed(np.max(wave[_V1, :-3] - wave[_V1, 3:]), FINE_MV),
    }

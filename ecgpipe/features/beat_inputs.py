"""What a model of single beats reads: a row of inputs for each beat."""

from itertools import pairwise

import numpy as np

from ecgpipe.beats.windows import raw_beats
from ecgpipe.features.context import context_features, edge_features
from ecgpipe.features.dominant import align
from ecgpipe.features.found import Found
from ecgpipe.features.preprocessing import Part, Preprocessing
from ecgpipe.features.rhythm import Intervals, intervals, rhythm_features
from ecgpipe.features.shape import shape_features
from ecgpipe.features.spectrum import spectrum_features
from ecgpipe.features.summaries import summary_features
from ecgpipe.features.timing import tachycardia_onset
from ecgpipe.features.waves import wave_features

BLOCK_BEATS = 600  # The dominant beat is found afresh this often, since posture changes it.


def _by_lead(leads: list[dict[str, np.ndarray]]) -> dict[str, np.ndarray]:
    if len(leads) == 1:
        return leads[0]
    return {name: np.column_stack([lead[name] for lead in leads]) for name in leads[0]}


def _block_features(
    found: Found, parts: tuple[Part, ...], rr: Intervals, rows: slice
) -> dict[str, np.ndarray]:
    peaks = found.peaks[rows]
    named: dict[str, np.ndarray] = {}
    if {"shape", "context", "waves"} & set(parts):
        beats = align(found.signal, found.fs, peaks, rr[rows], found.readable[rows])
    if "shape" in parts or "context" in parts:
        shapes = [shape_features(beats, lead, rr[rows]) for lead in range(len(found.signal))]
    if "shape" in parts:
        named |= _by_lead(shapes)
    if "context" in parts:
        readable = found.readable[rows]
        named |= _by_lead(
            [context_features(beats, lead, rr[rows], readable, own) for lead, own in enumerate(shapes)]
        )
    if "waves" in parts:
        named |= wave_features(beats)
    if "spectrum" in parts:
        named |= spectrum_features(found.signal, found.fs, peaks)
    return named


def beat_features(found: Found, preprocessing: Preprocessing) -> tuple[np.ndarray, list[str]]:
    """float32 (beats, features) of the parts other than `raw`, and their names. Needs at least one beat."""
    parts, count = preprocessing.representation, len(found.peaks)
    rr = intervals(found.peaks, found.fs, found.unreadable)
    named = rhythm_features(rr) if "rhythm" in parts else {}
    if (block_count := round(count / BLOCK_BEATS)) > 1:
        edges = np.linspace(0, count, block_count + 1).astype(int)
        blocks = [_block_features(found, parts, rr, slice(*edge)) for edge in pairwise(edges)]
        named |= {name: np.concatenate([block[name] for block in blocks]) for name in blocks[0]}
    else:
        named |= _block_features(found, parts, rr, slice(None))
    if "context" in parts:
        named |= {
            "tachycardia_onset": tachycardia_onset(rr.usual, rr.before_measured),
            **edge_features(found),
        }
    named |= {
        name: np.full(count, value, np.float32)
        for name, value in summary_features(found, preprocessing).items()
    }
    if named and all(values.ndim == 1 for values in named.values()):
        return np.array(list(named.values()), np.float32).T.copy(), list(named)
    names = []
    for name, values in named.items():
        several = values.ndim == 2 and values.shape[1] > 1
        names += [f"{name} {lead}" for lead in preprocessing.leads or ()] if several else [name]
    rows = (values.reshape(count, -1).T for values in named.values())
    return np.ascontiguousarray(np.concatenate([np.empty((0, count)), *rows], dtype=np.float32).T), names


def raw_values(found: Found, window_s: tuple[float, float], rows: np.ndarray | slice) -> np.ndarray:
    """float16 (beats, leads × 401): finer than any recorder's steps, at half the size."""
    beats = raw_beats(found.signal, found.fs, found.peaks[rows], window_s)
    largest = np.finfo(np.float16).max
    return (
        beats.reshape(len(beats), beats.shape[1] * beats.shape[2]).clip(-largest, largest).astype(np.float16)
    )

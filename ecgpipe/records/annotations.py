"""The bytes of a WFDB annotation file (the MIT format).

Each annotation is a 16-bit word: a 6-bit code, and 10 bits of time since the one before. wfdb's own writer
refuses most file names and an empty list, and turns an unknown symbol into a comment.
"""

import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np

BEAT_CODES = dict(zip("NLRaVFJASEj/QB?enfr", [*range(1, 14), 25, 30, 34, 35, 38, 41], strict=True))
_NOISE, _NOTE, _RHYTHM, _SKIP, _SUBTYPE, _TEXT = 14, 22, 28, 59, 61, 63
_TIME_BITS = 10
_LONGEST_STEP = (1 << _TIME_BITS) - 1


def _text_words(text: str) -> list[int]:
    data = text.encode()[:255]
    return [_TEXT << _TIME_BITS | len(data), *np.frombuffer(data + b"\0" * (len(data) % 2), "<u2").tolist()]


def _beat_words(symbol: str) -> list[int]:
    if symbol in BEAT_CODES:
        return [BEAT_CODES[symbol] << _TIME_BITS]
    return [BEAT_CODES["Q"] << _TIME_BITS, *_text_words(symbol)]


def write_annotations(
    path: str | os.PathLike[str],
    samples: np.ndarray,
    symbols: np.ndarray | Sequence[str],
    fs: float,
    unreadable_spans: np.ndarray,
    rhythms: Sequence[tuple[int, str]] = (),
) -> None:
    """Write beats, and a signal-quality mark (~) at each end of each unreadable span.

    The mark's subtype is -1 (unreadable) at the start and 0 (clean) at the end. A symbol that is no WFDB
    beat symbol, such as a class called MI, is written as Q with the symbol as its note. Each of `rhythms`
    is the sample at which a rhythm starts and its name, such as "(AFIB", and is written as a + mark.
    """
    names, kinds = np.unique(np.asarray(symbols, dtype=str), return_inverse=True)
    noise = _NOISE << _TIME_BITS
    notes, rhythm_kinds = np.unique(np.array([name for _, name in rhythms], str), return_inverse=True)
    forms = [
        [noise],
        [noise, _SUBTYPE << _TIME_BITS | 0xFF],
        *([_RHYTHM << _TIME_BITS, *_text_words(note)] for note in notes),
        *map(_beat_words, names),
    ]
    changes = np.array([sample for sample, _ in rhythms], np.int64)
    spans = np.asarray(unreadable_spans, np.int64).reshape(-1, 2)
    times = np.concatenate([spans[:, 1], spans[:, 0], changes, np.asarray(samples, np.int64)])
    kinds = np.concatenate([np.repeat([0, 1], len(spans)), rhythm_kinds + 2, kinds + 2 + len(notes)])
    if len(times) != len(kinds) or times.min(initial=0) < 0 or times.max(initial=0) >= 2**31:
        raise ValueError("Each beat needs one symbol, and a sample number from 0 to 2**31 - 1.")
    order = np.argsort(times, kind="stable")
    steps, kinds = np.diff(times[order], prepend=0), kinds[order]

    far = steps > _LONGEST_STEP  # These come after three words that skip ahead.
    lengths = np.array([len(form) for form in forms])[kinds]
    starts = np.cumsum(lengths + 3 * far) - lengths
    words = np.zeros(lengths.sum() + 3 * far.sum() + 1, "<u2")  # The last word, 0, ends the file.
    for kind, form in enumerate(forms):
        words[starts[kinds == kind, None] + np.arange(len(form))] = form
    words[starts[~far]] |= steps[~far].astype("<u2")
    words[starts[far] - 3] = _SKIP << _TIME_BITS
    words[starts[far] - 2] = steps[far] >> 16
    words[starts[far] - 1] = steps[far] & 0xFFFF

    rate = _text_words(f"## time resolution: {fs:.12g}")
    preamble = [_NOTE << _TIME_BITS, *rate, _SKIP << _TIME_BITS, 0xFFFF, 0xFFFF, 1]
    Path(path).write_bytes(np.array(preamble, "<u2").tobytes() + words.tobytes())


def ends_properly(data: bytes) -> bool:
    """Whether the file reaches its end mark. Zeros inside a note or a skip are not that mark."""
    words = np.frombuffer(data, "<u2", len(data) // 2)
    codes = words >> _TIME_BITS
    next_word = 0
    for i in np.flatnonzero((words == 0) | (codes == _SKIP) | (codes == _TEXT)).tolist():
        if i < next_word:
            continue
        if words[i] == 0 and not words[i:].any():
            return True
        next_word = i + 1 + (2 if codes[i] == _SKIP else ((int(words[i]) & _LONGEST_STEP) + 1) // 2)
    return False

"""Write the page that shows one recording and its beats: a single HTML file that works offline."""

import base64
import math
import os
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from jinja2 import Environment, PackageLoader

UNREADABLE = "unreadable"
POINT_BUDGET = 16_000_000
"""A trace with more samples than this is thinned. A point takes 1.4 bytes of the page."""
FEWEST_POINTS_PER_S = 90
_BLOCK = 128
"""Points that share one 8-bit scale, so that a transient or a drift costs no detail elsewhere."""
_BLOCKS_IN_CHUNK = 1024
"""The page decodes a chunk only when it comes into view."""
_MISSING = 255

# Okabe and Ito's palette, which stays distinct with every common kind of colour blindness.
_NORMAL_COLOUR, _UNREADABLE_COLOUR = "#1f2937", "#6b7280"
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#7a6a00")


def write_viewer(
    path: str | os.PathLike[str],
    *,
    title: str,
    signal: np.ndarray,
    fs: float,
    lead: str,
    in_millivolts: bool,
    samples: np.ndarray,
    labels: np.ndarray,
    classes: Sequence[str],
    normal: str | None,
    unreadable: np.ndarray,
    facts: list[tuple[str, str]],
) -> None:
    """Write the page for one lead. `samples` and the `unreadable` spans (start, stop) are sample numbers.

    Each of `labels` is one of `classes` or "unreadable". With `normal` None no class counts as abnormal.
    """
    names = [*(str(name) for name in classes if name != UNREADABLE), UNREADABLE]
    order = np.argsort(samples, kind="stable")
    found, which = np.unique(np.asarray(labels, dtype=str)[order], return_inverse=True)
    kinds = np.array([names.index(name) for name in found], "<u2")[which]
    legend = _legend(names, normal, np.bincount(kinds, minlength=len(names)))
    spans = np.asarray(unreadable).reshape(-1, 2)

    bucket = _bucket(len(signal), fs)
    chunks, ranges = [], [np.empty((0, 2), "<f4")]
    for points in _points(np.asarray(signal), bucket):
        codes, bounds = _quantise(points)
        chunks.append(_base64(codes, "u1"))
        ranges.append(bounds)
    data = {
        "fs": float(fs),
        "duration": len(signal) / fs,
        "pointsPerSecond": 2 * fs / bucket,
        "firstPointAt": (bucket - 2) / 4 / fs,
        "block": _BLOCK,
        "chunk": _BLOCK * _BLOCKS_IN_CHUNK,
        "inMillivolts": bool(in_millivolts),
        "classes": legend,
        "ranges": _base64(np.concatenate(ranges), "<f4"),
        "samples": _base64(np.asarray(samples)[order], "<u4"),
        "kinds": _base64(kinds, "<u2"),
        "unreadable": _base64(spans[np.argsort(spans[:, 0])], "<u4"),
    }
    template = Environment(loader=PackageLoader("ecgpipe.analysis"), autoescape=True).get_template(
        "viewer.html"
    )
    parts = template.generate(
        title=title,
        lead=lead,
        facts=facts,
        legend=legend,
        has_normal=normal is not None,
        thinned_to=round(2 * fs / bucket) if bucket > 2 else None,
        data=data,
        chunks=chunks,
    )
    with Path(path).open("w", encoding="utf-8", errors="replace", newline="\n") as file:
        file.writelines(parts)


def _base64(values: np.ndarray, dtype: str) -> str:
    return base64.b64encode(values.astype(dtype, copy=False).tobytes()).decode()


def _legend(names: list[str], normal: str | None, counts: np.ndarray) -> list[dict[str, object]]:
    classes = names[:-1]
    coloured = [name for name in classes if name != normal]
    legend: list[dict[str, object]] = []
    for i, name in enumerate(classes):
        others = [other for other in classes if other != name]
        prefixes = (name[:n] for n in (1, 2, 3) if not any(other[:n] == name[:n] for other in others))
        legend.append(
            {
                "name": name,
                "letter": name if len(name) <= 2 else next(prefixes, f"{name[0]}{i + 1}"),
                "colour": _NORMAL_COLOUR
                if name == normal
                else _COLOURS[coloured.index(name) % len(_COLOURS)],
                "abnormal": normal is not None and name != normal,
            }
        )
    legend.append({"name": UNREADABLE, "letter": "?", "colour": _UNREADABLE_COLOUR, "abnormal": False})
    return [entry | {"count": int(count)} for entry, count in zip(legend, counts, strict=True)]


def _bucket(length: int, fs: float) -> int:
    """How many samples become two points. With 2, every sample is kept."""
    return max(2, min(math.ceil(2 * length / POINT_BUDGET), int(2 * fs / FEWEST_POINTS_PER_S)))


def _points(signal: np.ndarray, bucket: int) -> Iterator[np.ndarray]:
    """Chunks of the trace, a block to a row. A bucket keeps its lowest and highest sample, so peaks stay."""
    block = bucket * _BLOCK // 2
    for start in range(0, len(signal), block * _BLOCKS_IN_CHUNK):
        part = signal[start : start + block * _BLOCKS_IN_CHUNK].astype(np.float32)
        part[np.isinf(part)] = np.nan
        if len(part) % block:
            part = np.pad(part, (0, -len(part) % block), constant_values=np.nan)
        if bucket > 2:
            columns = np.ascontiguousarray(part.reshape(-1, bucket).T)
            low, high = np.fmin.reduce(columns), np.fmax.reduce(columns)
            rising = columns[0] <= columns[-1]
            part = np.column_stack([np.where(rising, low, high), np.where(rising, high, low)])
        yield part.reshape(-1, _BLOCK)


def _quantise(blocks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each point as one of 255 levels between its block's lowest and highest value, and those two values."""
    low, high = np.fmin.reduce(blocks, axis=1), np.fmax.reduce(blocks, axis=1)
    levels = (blocks - low[:, None]) / np.where(high > low, high - low, 1)[:, None]
    levels *= _MISSING - 1
    levels += 0.5
    return np.fmin(levels, _MISSING).astype(np.uint8), np.column_stack([low, high])

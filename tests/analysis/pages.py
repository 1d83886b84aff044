"""An analysis built by hand, and ways to read its page in a browser."""

import json

import numpy as np

from ecgpipe.analysis.result import Analysis
from ecgpipe.records.recording import Recording

FS = 360
BEATS = np.arange(200, 120 * FS, 288)  # 75 a minute
ABNORMAL = {40: "V", 41: "S", 120: "V"}
UNMEASURED = (
    "rhythm diagnosis diagnosis_withheld heart_rate_bpm least_heart_rate_bpm most_heart_rate_bpm "
    "longest_interval_s longest_interval_at_s qrs_ms sdnn_ms rmssd_ms ectopy"
)


def spikes(seconds=120, leads=1):
    """A spike of 1.5 mV at each beat, and a gap from 70 s to 72 s."""
    signal = np.zeros((leads, seconds * FS), np.float32)
    signal[:, BEATS[seconds * FS > BEATS]] = 1.5
    signal[:, 70 * FS : 72 * FS] = np.nan
    return signal


def finding(kind, start_s, end_s, **details):
    return {"kind": kind, "start_s": start_s, "end_s": end_s, **details}


def analysis_of(
    signal,
    leads=("II",),
    classes="NSVF",
    beats=BEATS,
    unreadable_s=((69, 73),),
    in_millivolts=True,
    **summary,
):
    length = signal.shape[1]
    beats = beats[beats < length]
    spans = np.array([span for span in unreadable_s if span[1] * FS <= length], int).reshape(-1, 2) * FS
    named = dict(zip("NSVF", classes, strict=False))
    labels = np.array([named.get(ABNORMAL.get(i), classes[0]) for i in range(len(beats))], "U99")
    labels[((beats > spans[:, :1]) & (beats < spans[:, 1:])).any(axis=0)] = "unreadable"
    shares = {
        f"p_{name}": np.where(labels == "unreadable", np.nan, np.where(labels == name, 0.91, 0.03))
        for name in classes
    }
    return Analysis(
        Recording(signal, FS, tuple(leads), in_millivolts),
        leads[0],
        tuple(classes),
        {"sample": beats, "time_s": beats / FS, "label": labels, **shares},
        spans,
        dict.fromkeys(UNMEASURED.split())
        | {
            "findings": [],
            "duration_s": length / FS,
            "class_counts": {name: int((labels == name).sum()) for name in (*classes, "unreadable")},
            "unreadable_s": float(np.diff(spans).sum() / FS),
            "model": {
                "study": "s",
                "learner": "l",
                "leaks_patients": False,
                "simulated": True,
                "sha256": "0",
            },
        }
        | summary,
    )


def window(page):
    return [float(page.get_attribute("#trace", f"data-{name}")) for name in ("start", "span")]


def in_view(page, time):
    start, span = window(page)
    return start < time < start + span


def pixels(page, colour, tolerance=8):
    """The [x, y] of each pixel of the trace that is close to a colour."""
    found = page.evaluate(
        """([colour, tolerance]) => {
            const { data } = trace.getContext("2d").getImageData(0, 0, trace.width, trace.height), found = [];
            for (let i = 0; i < data.length; i += 4) {
                if (data[i + 3] && colour.every((c, k) => Math.abs(data[i + k] - c) < tolerance)) found.push(i / 4);
            }
            return JSON.stringify([found, trace.width]);
        }""",
        [colour, tolerance],
    )
    places, width = json.loads(found)
    return np.column_stack(np.divmod(np.array(places, int), width)[::-1])

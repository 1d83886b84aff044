"""What the two episode models learn from: real stretches, and simulated ones that are made of real beats."""

import zlib
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ecgpipe.analysis.episodes import ATRIAL, ATRIAL_WINDOW_S, FOLDS, VENTRICULAR, atrial_windows
from ecgpipe.beats.windows import energy
from ecgpipe.features import simulated_runs as simulated
from ecgpipe.features.atrial import atrial_features
from ecgpipe.features.found import Found, find_beats
from ecgpipe.features.oscillation import oscillation_features, slopes_by_second
from ecgpipe.features.preprocessing import Preprocessing
from ecgpipe.features.qrs_width import qrs_durations
from ecgpipe.pipeline import references
from ecgpipe.pipeline.references import ATRIAL_MARKS, VENTRICULAR_MARKS, VFDB_FOLDS, Reference
from ecgpipe.records.recording import Recording
from ecgpipe.sources.noise import read_noise

UNKNOWN = -1
_ANY_LEAD = Preprocessing(("rhythm",), None, (0.0, 0.0), in_millivolts=False)
_SHORT_WINDOW_S = 10  # The atrial model also learns from windows as short as a resting ECG.
_MOSTLY = 0.8  # A window is an example only if this share of it has one label.

# How many rows are drawn from one lead of each source: of other rhythms, and of the episode's own.
_DRAWN = {
    VENTRICULAR: {
        "vfdb": (350, 250),
        "vfdb at another speed": (100, 100),
        "mitdb": (100, 60),
        "svdb": (60, 0),
        "handheld N": (3, 0),
        "handheld A": (5, 0),
        "handheld O": (4, 0),
        "handheld ~": (25, 0),
        "noise": (300, 0),
        "simulated": (3, 3),
        "simulated noise": (10, 0),
        "simulated atrial flutter": (1, 0),
    },
    ATRIAL: {
        "vfdb": (40, 60),
        "mitdb": (80, 150),
        "svdb": (70, 0),
        "handheld N": (3, 0),
        "handheld A": (0, 8),
        "handheld O": (2, 0),
        "handheld ~": (1, 0),
        "simulated": (1, 1),
        "simulated ectopy": (1, 0),
    },
}
_ECTOPIC_RUNS, _RETIMED_BEATS = 8, 20  # For each lead of a Holter recording, and the beats in each run.
_FEWEST_PREMATURE = 4  # In a window. Annotators mark hardly any beat as premature during fibrillation.
_NORMAL_EVERY = 3  # Normal handheld records are many and easy, so only some are read.
_INFANT_SHARE, _INFANT_SPEEDS = 0.5, (1.5, 2.0, 2.5, 3.0)
_OTHER_SPEEDS = (0.9, 1.2)
_VFDB_WITHOUT_FIBRILLATION = ("(BI", "(SVTA", "(NSR")  # Its mark (N does not rule fibrillation out.
_REGULAR_STEP = 0.08  # Two in three sinus intervals differ from the one before by less than this share.

_RUN_S, _SAMPLED_BEATS, _BEATS_FOR_ATRIAL = 9, 12, 6
_WIDE_S, _NARROW_S = 0.12, 0.1
# The beat that is repeated, the range of rates, the most irregularity, the most widening, and the label.
_RUNS = (
    ("V", (125, 180), 0.05, 1.0, 1),
    ("V", (150, 260), 0.05, 1.0, 1),
    ("V", (125, 220), 0.05, 1.5, 1),
    ("V", (70, 117), 0.2, 1.0, 0),
    ("V", (90, 117), 0.2, 1.8, 0),
    ("N", (110, 200), 0.2, 1.0, 0),
    ("N", (160, 300), 0.05, 1.0, 0),
)
_ATRIAL_SIMULATIONS = (
    simulated.simulated_sinus,
    simulated.simulated_fibrillation,
    simulated.simulated_flutter,
)
_FAST_RUNS, _FAST_RATES = 3, (140, 260)  # A steady fast rhythm shows no P waves, but is no fibrillation.
_SLIGHT_NOISE, _HEAVY_NOISE = 0.6, 3.0  # The most that is added, as a share of the signal's slope.
_NOISY_STRETCHES, _RANDOM_NOISES = 6, 300


@dataclass(frozen=True)
class Example:
    """One lead: its inputs, and a label for each of its seconds."""

    kind: str
    source: str
    patient: str
    features: np.ndarray
    labels: np.ndarray
    windows: np.ndarray | None = None
    """The seconds that each row covers, where that is more than one."""
    scored: bool = True

    @property
    def fold(self) -> int:
        known = [fold for fold, records in enumerate(VFDB_FOLDS) if self.patient in map(str, records)]
        return known[0] if known else zlib.crc32(self.patient.encode()) % FOLDS

    def draw(self, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """Some rows and their labels, so that no long record outweighs the others."""
        labels = self.labels
        if self.windows is not None:
            middle = labels[self.windows.sum(axis=1) // 2]
            share = (
                np.diff(np.append(0, np.cumsum(labels > 0))[self.windows])[:, 0] / np.diff(self.windows)[:, 0]
            )
            labels = np.where(np.maximum(share, 1 - share) >= _MOSTLY, middle, UNKNOWN)
        labels = np.where(np.isnan(self.features[:, 0]), UNKNOWN, labels)
        others, own = _DRAWN[self.kind][self.source]
        rows = np.append(
            rng.permutation(np.flatnonzero(labels == 0))[:others],
            rng.permutation(np.flatnonzero(labels > 0))[:own],
        )
        return self.features[rows], labels[rows]


def _ventricular(source: str, patient: str, slopes: np.ndarray, labels: np.ndarray | int) -> Example:
    return Example(VENTRICULAR, source, patient, oscillation_features(slopes), np.resize(labels, len(slopes)))


def _atrial(
    source: str, patient: str, found: Found, slopes: np.ndarray, labels: np.ndarray | int
) -> Iterator[Example]:
    for windows in (
        atrial_windows(len(slopes)),
        atrial_windows(len(slopes), _SHORT_WINDOW_S, _SHORT_WINDOW_S),
    ):
        usual = windows[0, 1] == min(ATRIAL_WINDOW_S, len(slopes))
        features = atrial_features(found, slopes, windows)
        yield Example(ATRIAL, source, patient, features, np.resize(labels, len(slopes)), windows, usual)


def _read(lead: np.ndarray, fs: float) -> tuple[Found, np.ndarray]:
    found = find_beats(lead[None], fs, _ANY_LEAD)
    return found, slopes_by_second(found.signal[0], fs)


def _ventricular_labels(reference: Reference) -> np.ndarray:
    """An episode often ends during noise, with no mark, so nothing is learned from that."""
    during = reference.during(VENTRICULAR_MARKS)
    return np.where(during & reference.noisy, UNKNOWN, during)


def _atrial_labels(reference: Reference) -> np.ndarray:
    during = reference.during(ATRIAL_MARKS)
    if reference.database == "vfdb":
        return np.where(during | reference.during(_VFDB_WITHOUT_FIBRILLATION), during, UNKNOWN)
    if reference.database == "svdb":
        # It has no rhythm marks, and some of its patients fibrillate. Their normal beats are then irregular.
        beats = np.isin(reference.symbols, list("NSVFQ"))
        samples, normal = reference.samples[beats], reference.symbols[beats] == "N"
        three = normal[:-2] & normal[1:-1] & normal[2:]
        irregular = np.abs(np.diff(np.log(np.diff(samples))))[three] > _REGULAR_STEP
        second = (samples[1:-1][three] / reference.recording.fs).astype(int)
        votes = np.bincount(second, np.where(irregular, 2, -1), reference.seconds + 1)[: reference.seconds]
        followed_by_normal = samples[:-1][(reference.symbols[beats][:-1] == "S") & normal[1:]]
        premature = np.histogram(followed_by_normal / reference.recording.fs, np.arange(len(votes) + 1))[0]
        votes, premature = (np.convolve(own, np.ones(ATRIAL_WINDOW_S), "same") for own in (votes, premature))
        return np.where((votes > 0) & (premature < _FEWEST_PREMATURE), UNKNOWN, 0)
    return during.astype(int)


def _sinus_stretches(reference: Reference) -> np.ndarray:
    """Rows of successive beats that are conducted and regular."""
    count = len(reference.samples) // _RETIMED_BEATS * _RETIMED_BEATS
    samples, symbols = (
        own[:count].reshape(-1, _RETIMED_BEATS) for own in (reference.samples, reference.symbols)
    )
    samples = samples[np.isin(symbols, list("NLR")).all(axis=1)]
    return samples[np.abs(np.diff(np.log(np.diff(samples)))).mean(axis=1) < _REGULAR_STEP / 2]


class _Simulator:
    def __init__(self, noises: list[np.ndarray], rng: np.random.Generator) -> None:
        self.noises, self.rng = noises, rng

    def noisy(self, lead: np.ndarray, most: float) -> np.ndarray:
        noise = self.noises[self.rng.integers(len(self.noises))]
        noise = noise[self.rng.integers(len(noise) - len(lead)) :][: len(lead)]
        return lead + noise * np.float32(
            np.sqrt(energy(np.diff(lead)) / energy(np.diff(noise))) * most * self.rng.random() ** 2
        )

    def shapes(self, reference: Reference, lead: np.ndarray, symbol: str) -> tuple[np.ndarray, np.ndarray]:
        """Some of the patient's beats of one kind, and their widths in seconds."""
        peaks = np.sort(
            self.rng.permutation(reference.samples[reference.symbols == symbol][1:-1])[:_SAMPLED_BEATS]
        )
        if not len(peaks):
            return np.empty((0, 0)), np.empty(0)
        each, fs = np.arange(len(peaks))[:, None] + np.array([0, 1]), reference.recording.fs
        return simulated.beat_shapes(lead, fs, peaks), qrs_durations(lead[None], fs, peaks, each)

    def ectopy(self, name: str, lead: np.ndarray, fs: float, peaks: np.ndarray) -> Iterator[Example]:
        run = self.noisy(
            simulated.simulated_ectopy(lead, fs, peaks, ATRIAL_WINDOW_S, self.rng), _SLIGHT_NOISE
        )
        yield from _atrial("simulated ectopy", name, *_read(run, simulated.RATE), 0)

    def from_beats(self, reference: Reference, lead: np.ndarray) -> Iterator[Example]:
        rng, name = self.rng, reference.name
        (normal, normal_s), (ectopic, ectopic_s) = (self.shapes(reference, lead, symbol) for symbol in "NV")
        plain = {"N": normal[normal_s <= _NARROW_S], "V": ectopic[ectopic_s >= _WIDE_S]}
        for symbol, rates, irregularity, widening, label in _RUNS:
            for shape in plain[symbol]:
                slower = round(rng.uniform(1, widening), 1)
                rate, seconds = rng.uniform(*rates) * slower, round(_RUN_S / slower)
                run = simulated.simulated_run(shape, rate, irregularity * rng.random() ** 2, seconds, rng)
                slopes = slopes_by_second(self.noisy(run, _SLIGHT_NOISE), simulated.RATE / slower)
                yield _ventricular("simulated", name, slopes, label)
        for shape in normal[:_BEATS_FOR_ATRIAL]:
            for label, simulate in enumerate(_ATRIAL_SIMULATIONS):
                run = self.noisy(simulate(shape, ATRIAL_WINDOW_S, rng), _SLIGHT_NOISE)
                yield from _atrial("simulated", name, *_read(run, simulated.RATE), label)
        for shape in plain["N"][:_FAST_RUNS]:
            run = simulated.simulated_run(
                shape, rng.uniform(*_FAST_RATES), rng.uniform(0, 0.04), ATRIAL_WINDOW_S, rng
            )
            yield from _atrial("simulated", name, *_read(self.noisy(run, _SLIGHT_NOISE), simulated.RATE), 0)
        for shape in plain["N"]:
            run = self.noisy(simulated.simulated_flutter(shape, _RUN_S, rng, two_to_one=True), _SLIGHT_NOISE)
            yield _ventricular("simulated atrial flutter", name, slopes_by_second(run, simulated.RATE), 0)
        sinus = _sinus_stretches(reference)
        for peaks in rng.permutation(sinus)[:_ECTOPIC_RUNS]:
            yield from self.ectopy(name, lead, reference.recording.fs, peaks)
        calm = np.flatnonzero(np.convolve(reference.during(VENTRICULAR_MARKS), np.ones(_RUN_S), "valid") == 0)
        for second in rng.choice(calm, _NOISY_STRETCHES):
            stretch = _at_simulated_rate(lead, reference.recording.fs, second, _RUN_S)
            yield _ventricular(
                "simulated", name, slopes_by_second(self.noisy(stretch, _HEAVY_NOISE), simulated.RATE), 0
            )

    def random_noise(self) -> Iterator[Example]:
        """Gaussian noise of every colour, from white to brown and steeper."""
        hertz = np.fft.rfftfreq(ATRIAL_WINDOW_S * simulated.RATE, 1 / simulated.RATE)
        for number in range(_RANDOM_NOISES):
            sizes = (1 + (hertz / self.rng.uniform(0.1, 8)) ** 2) ** -self.rng.uniform(0, 0.8)
            noise = np.fft.irfft(sizes * (self.rng.normal(size=(len(hertz), 2)) @ [1, 1j]))
            yield _ventricular(
                "simulated noise", f"noise {number}", slopes_by_second(noise, simulated.RATE), 0
            )


def _at_simulated_rate(lead: np.ndarray, fs: float, start_s: int, seconds: int) -> np.ndarray:
    part = lead[round(start_s * fs) : round((start_s + seconds) * fs)]
    return np.interp(
        np.arange(seconds * simulated.RATE) * fs / simulated.RATE, np.arange(len(part)), part
    ).astype(np.float32)


def _from_holter(reference: Reference, simulator: _Simulator) -> Iterator[Example]:
    source, name, fs = reference.database, reference.name, reference.recording.fs
    ventricular, fibrillating = _ventricular_labels(reference), _atrial_labels(reference)
    for lead, speed in zip(reference.recording.signal, _OTHER_SPEEDS, strict=True):
        found, slopes = _read(lead, fs)
        yield _ventricular(source, name, slopes, ventricular)
        yield from _atrial(source, name, found, slopes, fibrillating)
        if source == "vfdb":
            slopes = slopes_by_second(lead, fs * speed)
            labels = ventricular[
                np.minimum((np.arange(len(slopes)) + 0.5) * speed, len(ventricular) - 1).astype(int)
            ]
            # A wide rhythm that is sped up may become a tachycardia.
            yield _ventricular(
                "vfdb at another speed", name, slopes, np.where((labels == 0) & (speed > 1), UNKNOWN, labels)
            )
        else:
            yield from simulator.from_beats(reference, lead)


def _as_infant(name: str, recording: Recording, rng: np.random.Generator) -> Iterator[Example]:
    """A normal recording played faster has an infant's rate, narrow beats and short P waves."""
    found, slopes = _read(recording.signal[0], recording.fs * rng.choice(_INFANT_SPEEDS))
    if len(slopes) >= _RUN_S:
        yield _ventricular("simulated", name, slopes, 0)
        yield from _atrial("simulated", name, found, slopes, 0)


def gather_examples(rng: np.random.Generator) -> Iterator[Example]:
    """None comes from a test patient."""
    noises = []
    for name, noise in read_noise().items():
        for row, lead in enumerate(noise.signal):
            noises.append(_at_simulated_rate(lead, noise.fs, 0, int(len(lead) / noise.fs)))
            for speed in (1, 1.5):
                yield _ventricular("noise", f"{name} {row}", slopes_by_second(lead, noise.fs * speed), 0)
    simulator = _Simulator(noises, rng)
    yield from simulator.random_noise()
    holters = {"vfdb": references.VFDB, "mitdb": references.DS1, "svdb": references.svdb_training_records()}
    for database, records in holters.items():
        for reference in references.annotated(database, records):
            yield from _from_holter(reference, simulator)
    for name, label, recording in references.handheld(test=False, normal_every=_NORMAL_EVERY):
        found, slopes = _read(recording.signal[0], recording.fs)
        yield _ventricular(f"handheld {label}", name, slopes, 0)
        if label == "N" and rng.random() < _INFANT_SHARE:
            yield from _as_infant(name, recording, rng)
        if label == "N" and found.readable.sum() > _RETIMED_BEATS:
            yield from simulator.ectopy(name, found.signal[0], found.fs, found.peaks[found.readable][1:-1])
        yield from _atrial(f"handheld {label}", name, found, slopes, int(label == "A"))

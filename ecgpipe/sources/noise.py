"""Real noise with no ECG in it, from the Noise Stress Test Database (Moody, Muldrow and Mark 1984)."""

from ecgpipe.records.recording import Recording
from ecgpipe.sources.catalogue import Catalogue, Item

# Baseline wander, electrode motion and muscle artefact.
NOISE = Catalogue(
    items=[Item(record=name, patient=name, file=f"{name}.hea") for name in ("bw", "em", "ma")],
    classes=[],
    database=("nstdb", "1.0.0"),
)


def read_noise() -> dict[str, Recording]:
    NOISE.fetch()
    return {item.record: NOISE.read(item) for item in NOISE.items}

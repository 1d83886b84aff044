"""How large a recording may be. Readers check what a file claims before they allocate anything."""

import zlib
from collections.abc import Iterable

from ecgpipe.errors import InputError

MAX_SAMPLES = 1_000_000_000
"""Over all leads that are read: 4 GB in memory, or 32 days of one lead at 360 Hz."""
MAX_LEADS = 64
"""More columns with no names are likelier to be beats or recordings than leads."""
MAX_PADDING = 100_000_000
MAX_TEXT_BYTES = 20 * 10**9
MAX_HEADER_BYTES = 16 * 10**6
MAX_WHOLE_BYTES = 2 * 10**9
"""For a format that its library loads whole, and for what a compressed file unpacks to."""
MAX_XML_BYTES = 500 * 10**6
LOWEST_RATE, HIGHEST_RATE = 50.0, 100_000.0
_FREELY_UNPACKED_BYTES = 100 * 10**6
_DEFLATED_BYTES_AT_ONCE = 1 << 15
_HIGHEST_COMPRESSION = 100  # An ECG shrinks to a twentieth at best.


def check_bytes(size: int, limit: int, kind: str) -> None:
    if size > limit:
        raise InputError(
            f"It is too large: the limit for {kind} is {limit / 10**9:g} GB. Split it into shorter recordings."
        )


def check_unpacked(unpacked: int, packed: int) -> None:
    """Refuse a compressed file that would fill the disk or the memory."""
    limit = min(MAX_WHOLE_BYTES, max(_FREELY_UNPACKED_BYTES, _HIGHEST_COMPRESSION * packed))
    if unpacked > limit:
        raise InputError(
            f"It is too large: it unpacks to over {limit / 10**6:,.0f} MB, the limit for a compressed file of "
            "its size. Save it uncompressed, or split it."
        )


def check_deflated(streams: Iterable[bytes], packed: int, window_bits: int = zlib.MAX_WBITS) -> None:
    """As `check_unpacked`, for the zlib streams in a file whose library would unpack them whole."""
    unpacked = 0
    for stream in streams:
        inflater = zlib.decompressobj(window_bits)
        for start in range(0, len(stream), _DEFLATED_BYTES_AT_ONCE):
            unpacked += len(inflater.decompress(stream[start : start + _DEFLATED_BYTES_AT_ONCE]))
            check_unpacked(unpacked, packed)


def check_size(samples: float, leads: int, cause: str = "It holds") -> None:
    if samples < 1:
        raise InputError("It holds no samples.")
    if samples * leads > MAX_SAMPLES:
        fix = "Choose one lead with --lead, or split it" if samples <= MAX_SAMPLES else "Split it"
        raise InputError(
            f"It is too large. {cause} {samples * leads:,.0f} samples, and the limit is {MAX_SAMPLES:,}. "
            f"{fix} into shorter recordings."
        )


def check_rate(fs: float, source: str, fix: str = "") -> None:
    if not LOWEST_RATE <= fs <= HIGHEST_RATE:
        raise InputError(
            f"{source} a sampling rate of {fs:.6g} Hz, but an ECG needs {LOWEST_RATE:g} to "
            f"{HIGHEST_RATE:,.0f} Hz. {fix}".strip()
        )


def check_gaps(present: int, missing: float, leads: int) -> None:
    """Refuse a jump in time that would fill the memory with missing samples."""
    if missing > MAX_PADDING and missing > 10 * present:
        raise InputError(
            f"A jump in its times would leave {missing:,.0f} missing samples beside {present:,} real ones. "
            "Correct the times, or split the file at the jump."
        )
    check_size(present + missing, leads, "With the jumps in its times it spans")

"""BIOPAC AcqKnowledge files, which bioread decodes. Their journal and markers are left behind."""

import logging
from pathlib import Path

from ecgpipe.errors import InputError
from ecgpipe.records.channels import Channel, choose_channels
from ecgpipe.records.limits import check_size, check_unpacked
from ecgpipe.records.messages import failing_as
from ecgpipe.records.recording import Options, Recording
from ecgpipe.records.samples import assemble

_DAMAGED = "It is no BIOPAC AcqKnowledge file, or it is cut off or damaged."


def read_biopac(path: Path, options: Options) -> Recording:
    import bioread

    logging.getLogger("bioread").disabled = True  # It prints its errors, which can quote the journal.
    size = path.stat().st_size
    with failing_as(_DAMAGED):
        header = bioread.read_headers(str(path))
        channels = [
            Channel(channel.name.strip() or f"signal {number}", channel.units.strip())
            for number, channel in enumerate(header.channels, 1)
        ]
        chosen = choose_channels(channels, options.lead)
        check_size(max(header.channels[i].point_count for i in chosen), len(chosen), "Its header claims")
        stored_bytes = sum(channel.data_length for channel in header.channels)
        if header.is_compressed:
            check_unpacked(stored_bytes, size)
        elif stored_bytes > size:
            raise InputError("It is cut off. Copy or export it again.")
        read = bioread.read(str(path), chosen).channels
        values, rates = [read[i].data for i in chosen], [read[i].samples_per_second for i in chosen]
    return assemble([channels[i] for i in chosen], values, rates, options.unit)

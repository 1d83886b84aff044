"""The files of hospital ECG machines and Holter recorders, which ecgdatakit decodes.

Only the rhythm leads are taken from it. The patient's details and the median beats are left behind.
"""

import re
import zlib
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ecgpipe.errors import InputError
from ecgpipe.records.channels import Channel, choose_channels
from ecgpipe.records.limits import MAX_WHOLE_BYTES, check_bytes, check_deflated
from ecgpipe.records.messages import failing_as
from ecgpipe.records.recording import Options, Recording
from ecgpipe.records.samples import assemble

_FORMATS = {
    "GEMuseXMLParser": "GE MUSE",
    "SierraXMLParser": "Philips Sierra",
    "HL7aECGParser": "HL7 aECG",
    "DICOMWaveformParser": "DICOM",
    "SCPECGParser": "SCP-ECG",
    "ISHNEHolterParser": "ISHNE",
}
# ecgdatakit only warns of these, and returns what it could read.
_FAULTS = {
    r"CRC32 mismatch in lead .*\(rhythm\)|CRC mismatch in: .*[Ss]ection 6": (
        "It is damaged: its samples do not match their checksum. Copy or export it again."
    ),
    r"File may be truncated": "It is cut off. Copy or export it again.",
    r"rhythm series.*only the first is read|additional multiplex group|Additional rhythm|Section 12": (
        "It holds its rhythm in several parts, and only the first can be decoded. Export it as one strip."
    ),
}
_LEAD_FAULT = -32768  # The count that is stored while an electrode is off.
# Machines store leads I and II, and compute the other limb leads with these weights.
_LIMB_LEADS = {"III": (-1.0, 1.0), "aVR": (-0.5, -0.5), "aVL": (1.0, -0.5), "aVF": (-0.5, 1.0)}
_STANDARD_ORDER = ("I", "II", *_LIMB_LEADS, "V1", "V2", "V3", "V4", "V5", "V6")
_BYTES_BEFORE_DICOM_META = 144
_LONGEST_CALIBRATION_S = 2


def hospital_format(path: Path) -> str | None:
    """The name of the file's format, if it is one of these."""
    from ecgdatakit import FileParser

    found = FileParser.detect_format(path)
    return _FORMATS.get(found["parser"]) if found else None


def read_hospital_file(path: Path, kind: str, options: Options) -> Recording:
    from ecgdatakit import FileParser

    check_bytes(path.stat().st_size, MAX_WHOLE_BYTES, f"{kind} files")
    with failing_as(
        f"It is a {kind} file that is cut off or damaged, or that holds no ECG samples."
    ) as caught:
        if kind == "DICOM":
            _check_deflated_dicom(path)
        stored = [_in_its_unit(lead) for lead in FileParser.parse(path, auto_scale=False).leads]
        leads, end = _with_limb_leads(stored), _end_of_signal(stored)
    for pattern, message in _FAULTS.items():
        if any(re.search(pattern, str(warning.message)) for warning in caught):
            raise InputError(message)
    channels = [Channel(lead.label, lead.units) for lead in leads]
    chosen = choose_channels(channels, options.lead)
    values, rates = [leads[i].samples[:end] for i in chosen], [leads[i].sampling_rate for i in chosen]
    return assemble([channels[i] for i in chosen], values, rates, options.unit)


def _check_deflated_dicom(path: Path) -> None:
    from pydicom.filereader import read_file_meta_info
    from pydicom.uid import DeflatedExplicitVRLittleEndian

    meta = read_file_meta_info(path)
    if meta.get("TransferSyntaxUID") == DeflatedExplicitVRLittleEndian:
        stream = path.read_bytes()[_BYTES_BEFORE_DICOM_META + meta.FileMetaInformationGroupLength :]
        check_deflated([stream], len(stream), -zlib.MAX_WBITS)


def _in_its_unit(lead: Any) -> Any:
    """The lead in its own unit of voltage, or in counts if it has none. The samples are overwritten."""
    samples = np.require(lead.samples, np.float64, "W")
    samples[samples == _LEAD_FAULT] = np.nan
    if not (lead.is_raw and lead.resolution_unit and lead.resolution):
        return replace(lead, samples=samples)
    samples *= lead.resolution
    samples += lead.offset
    return replace(lead, samples=samples, units=lead.resolution_unit)


def _with_limb_leads(leads: list[Any]) -> list[Any]:
    """All twelve leads in their usual order, if the file has the eight that are measured."""
    named = {lead.label: lead for lead in leads}
    if not set(_STANDARD_ORDER) - set(_LIMB_LEADS) <= set(named):
        return leads
    one, two = named["I"], named["II"]
    if len({(lead.units, lead.sampling_rate, len(lead.samples)) for lead in (one, two)}) > 1:
        return leads
    for name, (of_one, of_two) in _LIMB_LEADS.items():
        if name not in named:
            named[name] = replace(one, label=name, samples=of_one * one.samples + of_two * two.samples)
    return [named.pop(name) for name in _STANDARD_ORDER] + list(named.values())


def _end_of_signal(leads: list[Any]) -> int | None:
    """Where a closing calibration pulse starts. Unlike a heartbeat, it is the same in every lead."""
    if len(leads) < 2 or len({len(lead.samples) for lead in leads}) > 1:
        return None
    tails = np.array([lead.samples[-_LONGEST_CALIBRATION_S * leads[0].sampling_rate :] for lead in leads])
    differing = np.flatnonzero((tails != tails[0]).any(axis=0))
    if not len(differing) or len(np.unique(tails[0, differing[-1] + 1 :])) < 2:
        return None
    return int(differing[-1] + 1 - tails.shape[1])

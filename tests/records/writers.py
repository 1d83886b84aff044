"""Small files in the formats of hospitals and spreadsheets, each with a made-up patient in it."""

import base64
import binascii
import io
import struct
import zipfile
import zlib

import numpy as np

MEASURED = ("I", "II", "V1", "V2", "V3", "V4", "V5", "V6")
COUNTS = np.random.default_rng(0).integers(-400, 400, (len(MEASURED), 1000)).astype("<i2")
FS, MICROVOLTS_A_COUNT = 500, 5
MILLIVOLTS = COUNTS * MICROVOLTS_A_COUNT / 1000


def muse(counts=COUNTS):
    leads = "".join(
        f"<LeadData><LeadID>{name}</LeadID><LeadAmplitudeUnitsPerBit>{MICROVOLTS_A_COUNT}"
        "</LeadAmplitudeUnitsPerBit><LeadAmplitudeUnits>MICROVOLTS</LeadAmplitudeUnits>"
        f"<LeadDataCRC32>{zlib.crc32(row.tobytes())}</LeadDataCRC32>"
        f"<WaveFormData>{base64.b64encode(row.tobytes()).decode()}</WaveFormData></LeadData>"
        for name, row in zip(MEASURED, counts, strict=True)
    )
    return (
        "<RestingECG><PatientDemographics><PatientLastName>Doe</PatientLastName><DateofBirth>Doe 1970"
        "</DateofBirth></PatientDemographics><Waveform><WaveformType>Rhythm</WaveformType>"
        f"<SampleBase>{FS}</SampleBase>{leads}</Waveform></RestingECG>"
    ).encode()


def aecg(parts=1):
    time = f'<code code="TIME_RELATIVE"/><value><increment value="{1 / FS}" unit="s"/></value>'
    leads = [
        f'<code code="MDC_ECG_LEAD_{name}"/><value><origin value="0" unit="uV"/>'
        f'<scale value="{MICROVOLTS_A_COUNT}" unit="uV"/><digits>{" ".join(map(str, row))}</digits></value>'
        for name, row in zip(MEASURED, COUNTS, strict=True)
    ]
    sequences = "".join(f"<component><sequence>{each}</sequence></component>" for each in [time, *leads])
    sets = f"<component><sequenceSet>{sequences}</sequenceSet></component>" * parts
    return (
        f'<AnnotatedECG xmlns="urn:hl7-org:v3"><name>Jo Doe</name><component><series><code code="RHYTHM"/>{sets}'
        "</series></component></AnnotatedECG>"
    ).encode()


def ishne(counts=COUNTS):
    header = bytearray(522)
    header[:8], header[68:71] = b"ISHNE1.0", b"Doe"
    struct.pack_into("<4i", header, 10, 0, counts.shape[1], 522, 522)
    struct.pack_into("<9h", header, 156, len(counts), 5, 6, *range(11, 17))
    struct.pack_into("<8h", header, 206, *[1000 * MICROVOLTS_A_COUNT] * 8)
    struct.pack_into("<h", header, 272, FS)
    return bytes(header) + counts.T.tobytes()


def scp():
    def sealed(data):
        return struct.pack("<H", binascii.crc_hqx(data, 0xFFFF)) + data

    def section(number, body):
        reserved = b"SCPECG" if number == 0 else bytes(6)
        return sealed(struct.pack("<HIBB", number, 16 + len(body), 20, 20) + reserved + body)

    leads = b"".join(struct.pack("<IIB", 1, COUNTS.shape[1], code) for code in range(1, 9))
    scale = struct.pack("<HHBB8H", 1000 * MICROVOLTS_A_COUNT, 10**6 // FS, 0, 0, *[COUNTS[0].nbytes] * 8)
    sections = {
        1: section(1, b"\0\4\0Doe\0\xff\0\0"),
        3: section(3, bytes([8, 8 << 3 | 4]) + leads),
        6: section(6, scale + COUNTS.tobytes()),
    }
    lengths = [16 + 12 * 10, *(len(sections.get(number, b"")) for number in range(1, 12))]
    starts = 7 + np.cumsum([0, *lengths])
    pointers = b"".join(
        struct.pack("<HII", n, size, starts[n] if size else 0) for n, size in enumerate(lengths)
    )
    body = section(0, pointers) + b"".join(sections.values())
    return sealed(struct.pack("<I", 6 + len(body)) + body)


def xlsx(*sheets):
    def cell(value):
        if not isinstance(value, str):
            return f"<c><v>{value}</v></c>"
        return (
            f'<c t="e"><v>{value}</v></c>'
            if value[:1] == "#"
            else f'<c t="inlineStr"><is><t>{value}</t></is></c>'
        )

    office = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
    numbers = range(1, len(sheets) + 1)
    listed = "".join(f'<sheet name="Jo Doe {n}" sheetId="{n}" r:id="r{n}"/>' for n in numbers)
    links = "".join(
        f'<Relationship Id="r{n}" Type="{office}/worksheet" Target="worksheets/{n}.xml"/>' for n in numbers
    )
    book = f'<Relationship Id="r" Type="{office}/officeDocument" Target="xl/workbook.xml"/>'
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("_rels/.rels", f"<Relationships>{book}</Relationships>")
        archive.writestr(
            "xl/workbook.xml", f'<workbook xmlns:r="{office}"><sheets>{listed}</sheets></workbook>'
        )
        archive.writestr("xl/_rels/workbook.xml.rels", f"<Relationships>{links}</Relationships>")
        for number, rows in zip(numbers, sheets, strict=True):
            data = "".join(f"<row>{''.join(map(cell, row))}</row>" for row in rows)
            archive.writestr(
                f"xl/worksheets/{number}.xml", f"<worksheet><sheetData>{data}</sheetData></worksheet>"
            )
    return file.getvalue()


def saved(save, *arrays, **variables):
    """What a function such as np.save or savemat writes."""
    file = io.BytesIO()
    save(file, *arrays, **variables)
    return file.getvalue()

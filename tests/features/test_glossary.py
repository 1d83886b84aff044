from contextlib import suppress
from typing import get_args

import pytest

from docs import refresh_inputs
from ecgpipe.errors import InputError
from ecgpipe.features import glossary
from ecgpipe.features.arrays import signal_inputs
from ecgpipe.features.glossary import GLOSSARY, Term, look_up, split_lead
from ecgpipe.features.preprocessing import Classifies, Part, Preprocessing
from ecgpipe.records.simulate import simulate
from tests.conftest import ROOT

TWELVE = ("I", "II", "III", "aVR", "aVL", "aVF", "V1", "V2", "V3", "V4", "V5", "V6")


@pytest.mark.parametrize("part", get_args(Part))
def test_every_input_of_every_part_has_a_term(part):
    recording, _ = simulate(12, 250, leads=TWELVE)
    names = set()
    for classifies in get_args(Classifies):
        for leads in (None, TWELVE):
            with suppress(InputError):  # Some parts need whole records, or all twelve leads.
                steps = Preprocessing((part,), leads, (-0.25, 0.45), True, classifies)
                names |= set(signal_inputs(steps, recording.signal, recording.fs, TWELVE, "mV").columns)
    assert names and part in GLOSSARY
    assert sorted(name for name in names if not look_up(name, [part])) == []


def test_terms_are_complete_and_tell_inputs_apart():
    for terms in GLOSSARY.values():
        assert len({term.name for term in terms.values()}) == len(terms)
        assert all(term.unit and term.definition.endswith((".", "}")) for term in terms.values())


def test_leads_and_numbers_are_put_into_the_plain_name():
    assert look_up("q_depth V2").name == "Q depth in V2"
    assert look_up("qrs_15_to_25_hz chest {0} lead").name == "QRS power at 15 to 25 Hz in chest {0} lead"
    assert look_up("II +120 ms")[:2] == ("Signal at +120 ms in II", "mV")
    assert split_lead("-35 ms") == ("-35 ms", None)
    assert look_up("no_such_input V1") is None


def test_a_statistic_takes_its_words_from_the_input_that_it_summarises(monkeypatch):
    range_of = Term("{input}, range", "{unit}", "Its range. {definition}")
    monkeypatch.setitem(glossary.GLOSSARY, "ranges", {"{input}_own_range": range_of})
    expected = ("RR interval, range in I", "log s", "Its range. The time since the beat before.")
    assert look_up("rr_own_range I") == expected
    assert look_up("nothing_own_range") is None


def test_the_docs_show_the_current_glossary():
    assert refresh_inputs.PAGE.read_text("utf-8") == refresh_inputs.refreshed()


def test_only_the_report_imports_the_glossary():
    code = [*(ROOT / "ecgpipe").rglob("*.py"), *(ROOT / "stages").glob("*.py")]
    imports = [
        path
        for path in code
        for line in path.read_text("utf-8").splitlines()
        if line.lstrip().startswith(("from ", "import ")) and "glossary" in line
    ]
    assert {path.parent.name for path in imports} <= {"report"}

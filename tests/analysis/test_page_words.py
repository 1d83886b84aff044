import pytest

from ecgpipe.analysis import page_words as words
from tests.analysis.pages import analysis_of, finding, spikes

NONE_FOUND = "None of six rhythm problems was found"


def titles(**changes):
    summary = analysis_of(spikes(10), **changes).summary
    return [card.title for card in words.cards(summary, words.episodes_by_kind(summary), {})]


def rhythm(label):
    return {"label": label, "probabilities": {label: 0.8}, "shares": {label: 1.0}}


def test_whatever_is_amiss_comes_before_the_absence_of_findings():
    assert titles(rhythm=rhythm("normal")) == [NONE_FOUND]
    assert titles(rhythm=rhythm("other")) == ["Possibly an abnormal rhythm", NONE_FOUND]
    assert titles(unreadable_s=[(0, 10)]) == ["Unreadable for 10 s", NONE_FOUND]
    assert titles(diagnosis={"NORM": 0.6, "MI": 0.55, "STTC": 0.9, "CD": 0.4}) == [
        "Possible ST or T wave change",
        "Possible myocardial infarction",
        NONE_FOUND,
    ]


def test_fibrillation_is_said_once():
    found = [finding("atrial_fibrillation", 0, 10)]
    assert titles(findings=found, rhythm=rhythm("atrial_fibrillation")) == [
        "Atrial fibrillation or flutter for 10 s"
    ]


@pytest.mark.parametrize(
    ("seconds", "text"),
    [(3.04, "3 s"), (59.99, "1 min"), (245, "4 min 5 s"), (3720, "1 h 2 min"), (604800, "168 h")],
)
def test_durations(seconds, text):
    assert words.lasting(seconds) == text


def test_rounding_claims_no_certainty():
    assert [words.percent(share) for share in (0, 0.001, 0.52, 0.999)] == [
        "0%",
        "under 1%",
        "52%",
        "over 99%",
    ]

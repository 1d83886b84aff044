import inspect
from copy import deepcopy
from dataclasses import fields
from functools import reduce

import pytest
from ruamel.yaml import YAML

from ecgpipe.datasets.study import SplitSettings, Study
from ecgpipe.errors import InputError
from ecgpipe.params import parse_params
from ecgpipe.pipeline.plan import check_params
from ecgpipe.pipeline.stamps import STUDY_SETTINGS
from ecgpipe.sources.kinds import KINDS
from ecgpipe.training.blocks import learner_block
from tests.conftest import ROOT
from tests.projects import shipped_learners

DOCUMENT = YAML(typ="safe").load(ROOT / "params.yaml")
LEARNERS = shipped_learners()


@pytest.mark.parametrize(
    ("key", "value", "message"),
    [
        ("learners.ga.generatons", 5, "learners.ga.generatons is no setting. Did you mean 'generations'?"),
        ("learners.ga.selection", "tornament", "Did you mean 'tournament'?"),
        ("learners.ga.population_size", -3, "learners.ga.population_size cannot be -3"),
        ("learners.ga.generations", True, "learners.ga.generations cannot be True"),
        ("learners.ga.repeats", 0, "learners.ga.repeats cannot be 0"),
        ("learners.ga.random_state", None, "must be a number"),
        ("learners.ga.n_jobs", 2, "--jobs"),
        ("learners.backprop.learning_rate", "fast", "cannot be 'fast'"),
        ("learners.backprp", {}, "Did you mean 'backprop'?"),
        ("learners.ga", None, "should be a block"),
        ("studies.holter.representation", ["rythm"], "Did you mean 'rhythm'?"),
        ("studies.holter.split.tets", 0.3, "studies.holter.split.tets is no setting. Did you mean 'test'?"),
        ("studies.holter.split.test", 400, "shares below 1"),
        ("studies.holter.source.kind", "qtbd", "Did you mean 'qtdb'?"),
        ("studies.infarction.source.ecg_id_belw", 9, "Did you mean 'ecg_id_below'?"),
        ("studies.holter_by_beat.augment", ["leads"], "needs a split by patient"),
        ("studies.my study; rm", {}, "cannot name a study"),
        ("learners", {}, "`learners` in params.yaml is empty"),
        ("learners.champion", {}, "needs another name"),
        ("studies.holter.sources", {"more": {"kind": "qtdb"}}, "either `source`, or several"),
        ("studies.rhythm.external", {"kind": "qtdb"}, "should give each source a name"),
        ("studies.rhythm.external.ptb-xl.lede", "I", "studies.rhythm.external.ptb-xl.lede is no setting"),
        ("studies.arrhythmia.classify", "records", "needs labels for whole records"),
        ("studies.holter.source", {"kind": "annotated"}, "or give `watch`"),
        ("studys", {}, "Did you mean 'studies'?"),
    ],
)
def test_a_mistake_is_named(key, value, message):
    document = deepcopy(DOCUMENT)
    *parents, name = key.split(".")
    reduce(dict.__getitem__, parents, document)[name] = value
    with pytest.raises(InputError) as error:
        check_params(parse_params(document))
    assert message in str(error.value)


def test_a_suffixed_block_is_the_same_learner_with_other_settings():
    estimator = learner_block("ga_large", {"population_size": 500}).estimator
    assert estimator.population_size == 500
    assert type(estimator).__name__ == "GeneticClassifier"


def test_every_study_setting_is_documented():
    manual = "".join((ROOT / "docs" / page).read_text("utf-8") for page in ("parameters.md", "own-data.md"))
    names = {name for model in (Study, SplitSettings, *KINDS.values()) for name in model.model_fields}
    assert [name for name in names if f"`{name}`" not in manual] == []


@pytest.mark.parametrize("block", LEARNERS)
def test_every_learner_setting_is_explained(block):
    kind = type(LEARNERS[block])
    explained = "\n".join(inspect.getdoc(parent) or "" for parent in kind.__mro__)
    assert [field.name for field in fields(kind) if field.name not in explained] == []


def test_a_name_may_start_with_a_digit_and_bundled_may_be_left_out():
    params = parse_params({"studies": {"2024_cohort": DOCUMENT["studies"]["holter"]}, "learners": {"ga": {}}})
    check_params(params)
    assert params.bundled == {}


def test_every_study_setting_reruns_some_stage():
    stamped = {key.partition(".")[0] for keys in STUDY_SETTINGS.values() for key in keys}
    assert stamped | {"note"} == set(Study.model_fields)

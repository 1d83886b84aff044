import shutil
import sys

import pytest

from tests.conftest import ROOT
from tests.projects import shell

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="moves the cache with XDG_CACHE_HOME")
CALLEE = "from ecgpipe.jit import kernel\n@kernel\ndef step():\n    return {}\n"
CALLER = """
from callee import step
from ecgpipe.jit import kernel

@kernel
def add(x):
    return x + step()

print(add(1), "cached" if add.stats.cache_hits else "compiled")
"""


@pytest.fixture
def run(tmp_path):
    (tmp_path / "code").mkdir()
    (tmp_path / "code/callee.py").write_text(CALLEE.format(1))
    (tmp_path / "code/caller.py").write_text(CALLER)
    return lambda folder="code": shell(
        tmp_path / folder, "python -B -c 'import caller'", XDG_CACHE_HOME=str(tmp_path / "cache")
    ).split()


def test_a_copy_of_the_code_shares_the_cache_until_a_callee_changes(run, tmp_path):
    assert run() == ["2", "compiled"]
    shutil.copytree(tmp_path / "code", tmp_path / "copy")
    assert run("copy") == ["2", "cached"]
    (tmp_path / "copy/callee.py").write_text(CALLEE.format(5))
    assert run("copy") == ["6", "compiled"]


def test_a_damaged_cache_mends_itself(run, tmp_path):
    run()
    for file in (tmp_path / "cache").rglob("*.nb?"):
        file.write_bytes(file.read_bytes()[:40])
    assert (run(), run()) == (["2", "compiled"], ["2", "cached"])


def test_a_cache_that_cannot_be_written_is_done_without(run, tmp_path):
    (tmp_path / "cache").write_text("a file is in the way")
    assert run() == ["2", "compiled"]


FIT_EVERYTHING = """
import hashlib
from sklearn.base import clone
from sklearn.datasets import make_classification
from ecgpipe import load_model
from ecgpipe.records.simulate import simulate
from tests.learners.test_learner_contract import LEARNERS

print(load_model().apply(simulate()[0]).probabilities.tolist())
for learner in LEARNERS.values():
    for classes in (2, 4):
        X, y = make_classification(700, 48, n_informative=9, n_classes=classes, random_state=0)
        fitted = clone(learner).fit(X, y)
        result = repr(fitted.curve_).encode() + fitted.predict_proba(X).tobytes()
        print(type(learner).__name__, hashlib.sha256(result).hexdigest())
"""


def test_freshly_compiled_and_cached_kernels_give_identical_results(tmp_path):
    (tmp_path / "fit.py").write_text(FIT_EVERYTHING)
    variables = {"XDG_CACHE_HOME": str(tmp_path / "cache"), "PYTHONPATH": str(ROOT)}
    cold, warm = (shell(tmp_path, "python fit.py", **variables).splitlines() for _ in range(2))
    assert len(cold) > 20
    assert cold == warm

import json
import pickle

import numpy as np
import pytest
from safetensors import safe_open
from safetensors.numpy import load_file, save_file

from ecgpipe import InputError, load_model
from ecgpipe.analysis.model import BUNDLED
from ecgpipe.predictors import file as model_file
from ecgpipe.predictors.file import read_model
from ecgpipe.predictors.trees import Trees


def rewritten(path, change):
    """A copy of the bundled model whose document is changed, with a checksum that matches."""
    arrays = load_file(BUNDLED)
    with safe_open(BUNDLED, "numpy") as file:
        document = json.loads(file.metadata()["ecgpipe"])
    del document["sha256"]
    change(document)
    save_file(
        arrays, path, {"ecgpipe": json.dumps(document | {"sha256": model_file._checksum(document, arrays)})}
    )
    return path


def test_the_bundled_model_is_small_and_its_card_describes_it():
    model = load_model()
    assert BUNDLED.stat().st_size < 1_000_000
    assert model.classes == ("N", "S", "V", "F")
    shipped = list(BUNDLED.parent.glob("*.safetensors"))
    assert sum(path.stat().st_size for path in shipped) < 3_000_000
    for path in shipped:
        assert read_model(path)[2] in path.with_suffix(".md").read_text("utf-8")


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda data: b"", "empty, cut off or damaged"),
        (lambda data: data[: len(data) // 2], "empty, cut off or damaged"),
        (lambda data: pickle.dumps({"weights": 1}), "not an ecgpipe model"),
        (lambda data: data[:-9] + bytes([data[-9] ^ 1]) + data[-8:], "do not match its checksum"),
        (lambda data: data.replace(b'[\\"N\\", \\"S\\"', b'[\\"S\\", \\"N\\"'), "do not match its checksum"),
    ],
)
def test_a_damaged_model_is_refused(tmp_path, damage, message):
    (tmp_path / "model").write_bytes(damage(BUNDLED.read_bytes()))
    with pytest.raises(InputError, match=message):
        load_model(tmp_path / "model")


def test_a_newer_format_asks_for_an_upgrade(tmp_path):
    with pytest.raises(InputError, match=r"newer model format 3.*Upgrade"):
        load_model(rewritten(tmp_path / "model", lambda document: document.update(format_version=3)))


@pytest.mark.parametrize("kind", ["os.system", "file.Path", "..cli.app"])
def test_a_model_can_name_only_predictors(tmp_path, kind):
    with pytest.raises(InputError, match="unknown kind"):
        load_model(rewritten(tmp_path / "model", lambda document: document["predictor"].update(kind=kind)))


def test_a_tree_that_would_never_end_is_refused():
    indices = {"roots": [[0]], "column": [0], "children": [[0, 0]]}
    with pytest.raises(ValueError, match="out of order"):
        Trees(
            bias=np.zeros(1),
            value=np.zeros(1),
            **{name: np.array(v, np.int32) for name, v in indices.items()},
        )

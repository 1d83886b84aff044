"""The model file: arrays and one JSON document, in the safetensors format. Reading it runs no code."""

import hashlib
import json
from dataclasses import fields, is_dataclass
from importlib import import_module
from pathlib import Path
from pkgutil import iter_modules
from typing import Any

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from ecgpipe.errors import InputError
from ecgpipe.predictors.base import Predictor
from ecgpipe.predictors.format1 import upgraded

FORMAT_VERSION = 2
MAX_BYTES = 1 << 30
_KEY = "ecgpipe"


def _pack(value: Any, arrays: dict[str, np.ndarray]) -> Any:
    if isinstance(value, np.ndarray):
        name = str(len(arrays))
        arrays[name] = np.array(value, order="C")
        return {"array": name}
    if isinstance(value, Predictor) and is_dataclass(value):
        kind = f"{type(value).__module__.rpartition('.')[2]}.{type(value).__name__}"
        return {
            "kind": kind,
            "fields": {f.name: _pack(getattr(value, f.name), arrays) for f in fields(value)},
        }
    if isinstance(value, tuple | list):
        return [_pack(item, arrays) for item in value]
    return {"value": value}


def _predictor_class(kind: str) -> type[Predictor]:
    """Only the predictors of this package can be named."""
    module, _, name = kind.partition(".")
    if module in {found.name for found in iter_modules([str(Path(__file__).parent)])}:
        found = getattr(import_module(f"ecgpipe.predictors.{module}"), name, None)
        if isinstance(found, type) and issubclass(found, Predictor):
            return found
    raise ValueError(f"it holds a model of the unknown kind {kind!r}")


def _unpack(node: Any, arrays: dict[str, np.ndarray]) -> Any:
    if isinstance(node, list):
        return tuple(_unpack(item, arrays) for item in node)
    if "kind" in node:
        stored = {name: _unpack(value, arrays) for name, value in node["fields"].items()}
        kind, values = upgraded(node["kind"], stored)
        return _predictor_class(kind)(**values)
    return arrays[node["array"]] if "array" in node else node["value"]


def _checksum(document: dict[str, Any], arrays: dict[str, np.ndarray]) -> str:
    digest = hashlib.sha256(json.dumps(document, sort_keys=True).encode())
    for name in sorted(arrays):
        digest.update(f"{name}{arrays[name].dtype.str}{arrays[name].shape}".encode() + arrays[name].tobytes())
    return digest.hexdigest()


def write_model(path: Path, predictor: Predictor, metadata: dict[str, Any]) -> str:
    """Returns the model's checksum, which also serves as its identity."""
    arrays: dict[str, np.ndarray] = {}
    document = {"format_version": FORMAT_VERSION, **metadata, "predictor": _pack(predictor, arrays)}
    checksum = _checksum(document, arrays)
    path.parent.mkdir(parents=True, exist_ok=True)
    # One key, because safetensors writes several in a random order.
    path.write_bytes(save(arrays, {_KEY: json.dumps({**document, "sha256": checksum})}))
    return checksum


def read_model(path: Path) -> tuple[Predictor, dict[str, Any], str]:
    """The predictor, its metadata and its checksum."""
    if not path.is_file():
        raise InputError(f"There is no model file at {path}.")
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path} is too large for a model: the limit is {MAX_BYTES >> 30} GiB.")
    try:
        with safe_open(path, "numpy") as file:
            document = json.loads((file.metadata() or {})[_KEY])
            version = document["format_version"]
            if version > FORMAT_VERSION:
                raise InputError(
                    f"{path} has the newer model format {version}; this ecgpipe reads format {FORMAT_VERSION}. "
                    "Upgrade ecgpipe."
                )
            arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
    except (SafetensorError, KeyError, TypeError, json.JSONDecodeError, RecursionError):
        raise InputError(f"{path} is not an ecgpipe model, or it is empty, cut off or damaged.") from None
    checksum = document.pop("sha256", None)
    if checksum != _checksum(document, arrays):
        raise InputError(f"{path} is damaged: its contents do not match its checksum.")
    try:
        predictor = _unpack(document.pop("predictor"), arrays)
    except (ValueError, KeyError, TypeError, AttributeError, IndexError, RecursionError) as error:
        raise InputError(f"{path} is damaged: {error}.") from None
    if document.pop("format_version") == 1:
        document = {"several_labels": False, "input_names": None, "symbols": None, **document}
    return predictor, document, checksum

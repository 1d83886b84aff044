"""Read params.yaml. Each stage takes only its own blocks from it, and the plan stage checks them all."""

import re
from pathlib import Path
from typing import Any, Literal

from pydantic import Field
from ruamel.yaml import YAML, YAMLError

from ecgpipe.errors import InputError, did_you_mean
from ecgpipe.settings import Settings, check

PARAMS = Path("params.yaml")
Section = Literal["studies", "learners", "bundled"]
_ONE_OF = {"studies": "study", "learners": "learner", "bundled": "bundled model"}


class Params(Settings):
    studies: dict[str, Any]
    learners: dict[str, Any]
    bundled: dict[str, Any] = Field(default_factory=dict)

    def block(self, section: Section, name: str) -> Any:
        blocks = getattr(self, section)
        if name not in blocks:
            raise InputError(f"params.yaml has no {_ONE_OF[section]} '{name}'. {did_you_mean(name, blocks)}")
        return blocks[name]


def require_name(name: Any, kind: str) -> str:
    """Names become folders, stage names and parts of shell commands."""
    if not re.fullmatch(r"[A-Za-z0-9][\w-]*", str(name), re.ASCII):
        raise InputError(
            f"'{name}' cannot name a {kind}. Start with a letter or a digit, and go on with those, _ and -."
        )
    return str(name)


def parse_params(document: Any) -> Params:
    params = check(Params, document, "params")
    for section in ("studies", "learners"):
        if not getattr(params, section):
            raise InputError(
                f"`{section}` in params.yaml is empty. It needs at least one {_ONE_OF[section]}."
            )
        for name in getattr(params, section):
            require_name(name, _ONE_OF[section])
    return params


def read_params(path: Path = PARAMS) -> Params:
    if not path.is_file():
        raise InputError(f"There is no {path} here. Run this in a project, or make one with `ecgpipe init`.")
    try:
        return parse_params(YAML(typ="safe").load(path))  # DVC's own parser, so both read 1e-3 alike.
    except YAMLError as error:
        raise InputError(f"{path} is not valid YAML: {error}") from None

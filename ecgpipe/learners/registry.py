"""Find the learner that a block of params.yaml names."""

from importlib import import_module
from pathlib import Path
from pkgutil import iter_modules

from ecgpipe.errors import InputError, did_you_mean
from ecgpipe.learners.base import Learner

_SHARED_CODE = {"base", "network", "registry"}


def learner_names() -> list[str]:
    return [
        module.name
        for module in iter_modules([str(Path(__file__).parent)])
        if module.name not in _SHARED_CODE
    ]


def learner_class(block: str) -> type[Learner]:
    """The block `ga` is the learner in ga.py. So is `ga_large`, which lets one learner run in two ways."""
    fitting = [name for name in learner_names() if f"{block}_".startswith(f"{name}_")]
    if not fitting:
        raise InputError(f"There is no learner '{block}'. {did_you_mean(block, learner_names())}")
    module = import_module(f"ecgpipe.learners.{max(fitting, key=len)}")
    for value in vars(module).values():
        if (
            isinstance(value, type)
            and issubclass(value, Learner)
            and value.__module__.startswith(module.__name__)
        ):
            return value
    raise InputError(f"{module.__name__} defines no subclass of Learner.")

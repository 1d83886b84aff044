"""Find and build the learner that a block of params.yaml names. Importing this loads no learner."""

import sys
from collections.abc import Mapping
from importlib import import_module, invalidate_caches
from pathlib import Path
from pkgutil import iter_modules
from typing import TYPE_CHECKING, Any

from ecgpipe.errors import InputError, did_you_mean
from ecgpipe.settings import check, settings_of

if TYPE_CHECKING:
    from ecgpipe.learners.base import Learner

# A project keeps its own learners in this folder, one module each.
LOCAL_FOLDER = "learners"
_BUILT_IN = (
    "backprop",
    "baseline",
    "downsample",
    "ga",
    "hill_climb",
    "neat",
    "svm_ga",
    "topology",
    "tuned_backprop",
)
_SCIKIT_LEARN = "ecgpipe.learners.scikit"


def _modules() -> dict[str, str]:
    local = [module.name for module in iter_modules([str(Path(LOCAL_FOLDER).absolute())])]
    built_in = {name: f"ecgpipe.learners.{name}" for name in _BUILT_IN}
    return built_in | {name: f"{LOCAL_FOLDER}.{name}" for name in local}


def learner_names() -> list[str]:
    """The package's learners, and those of the project in the current folder."""
    return list(_modules())


def learner_module(block: str, settings: Any = None) -> str:
    """The dotted name of the module that trains a block.

    The block `ga` is the learner in ga.py. So is `ga_large`, which lets one learner run in two ways. A block
    of any name that has an `estimator` is that scikit-learn classifier.
    """
    if isinstance(settings, Mapping) and "estimator" in settings:
        return _SCIKIT_LEARN
    modules = _modules()
    fitting = [name for name in modules if f"{block}_".startswith(f"{name}_")]
    if not fitting:
        raise InputError(
            f"There is no learner '{block}'. {did_you_mean(block, modules)} A learner of your own needs a "
            f"file {LOCAL_FOLDER}/{block}.py, or an `estimator` in its block."
        )
    return modules[max(fitting, key=len)]


def learner_class(block: str, settings: Any = None) -> "type[Learner]":
    from ecgpipe.learners.base import Learner

    name = learner_module(block, settings)
    if name.startswith(f"{LOCAL_FOLDER}.") and str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
        invalidate_caches()
    for value in vars(import_module(name)).values():
        if isinstance(value, type) and issubclass(value, Learner) and value.__module__.startswith(name):
            return value
    raise InputError(f"The module {name} defines no subclass of Learner.")


def make_learner(block: str, settings: Any, where: str) -> "Learner":
    """Check a block's settings and build its learner. `where` names the block in an error."""
    kind = learner_class(block, settings)
    if learner_module(block, settings) == _SCIKIT_LEARN:
        own = {name: value for name, value in settings.items() if name in ("estimator", "random_state")}
        settings = {**own, "parameters": {name: settings[name] for name in settings if name not in own}}
    return kind(**dict(check(settings_of(kind), settings, where))).check_settings(where)

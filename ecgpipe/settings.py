"""Types for settings, and one way to check them and word the complaint."""

from collections.abc import Mapping
from dataclasses import fields
from typing import Annotated, Any, TypeVar, get_type_hints

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, create_model

from ecgpipe.errors import InputError, did_you_mean


def _no_truth_value(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("Input should be a number")
    return value


_NUMBER = BeforeValidator(_no_truth_value)
Count = Annotated[int, Field(ge=0), _NUMBER]
PositiveCount = Annotated[int, Field(ge=1), _NUMBER]
PopulationSize = Annotated[int, Field(ge=2), _NUMBER]
Positive = Annotated[float, Field(gt=0, allow_inf_nan=False), _NUMBER]
NonNegative = Annotated[float, Field(ge=0, allow_inf_nan=False), _NUMBER]
Probability = Annotated[float, Field(ge=0, le=1), _NUMBER]
Fraction = Annotated[float, Field(gt=0, lt=1), _NUMBER]


class Settings(BaseModel):
    """A block of params.yaml."""

    # YAML reads record names such as 100 as numbers.
    model_config = ConfigDict(
        extra="forbid", frozen=True, coerce_numbers_to_str=True, arbitrary_types_allowed=True
    )


S = TypeVar("S", bound=Settings)


_MODELS: dict[type, type[Settings]] = {}


def settings_of(cls: type) -> type[Settings]:
    """The settings of a dataclass, from its annotated fields and their defaults."""
    if cls not in _MODELS:
        hints = get_type_hints(cls, include_extras=True)
        declared: dict[str, Any] = {field.name: (hints[field.name], field.default) for field in fields(cls)}
        _MODELS[cls] = create_model(cls.__name__, __base__=Settings, **declared)
    return _MODELS[cls]


def check(model: type[S], values: Any, where: str) -> S:
    """Validate one block. `where` names it in the error."""
    if not isinstance(values, Mapping):
        raise InputError(f"{where} should be a block of settings, not {values!r}.")
    for name in values:
        if name not in model.model_fields:
            raise InputError(f"{where}.{name} is no setting. {did_you_mean(str(name), model.model_fields)}")
    try:
        return model.model_validate(values)
    except ValidationError as error:
        problem = error.errors()[0]
    context = problem.get("ctx", {})
    if isinstance(context.get("error"), InputError):
        raise InputError(f"{where}.{context['error']}")
    place = ".".join([where, *map(str, problem["loc"][:1])])
    if problem["type"] == "missing":
        raise InputError(f"{place} is missing.")
    if problem["type"] == "literal_error":
        choices = [choice.strip(" '") for choice in context["expected"].replace(" or ", ",").split(",")]
        raise InputError(
            f"{place} cannot be {problem['input']!r}. {did_you_mean(str(problem['input']), choices)}"
        )
    reason = problem["msg"].removeprefix("Value error, ")
    raise InputError(
        f"{place} cannot be {problem['input']!r}: {reason}." if problem["loc"] else f"{place}: {reason}."
    )

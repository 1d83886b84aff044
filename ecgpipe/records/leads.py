"""Pick the leads that a study or a model reads."""

from collections.abc import Sequence

from ecgpipe.errors import InputError
from ecgpipe.records.channels import find_lead


def lead_rows(present: Sequence[str], wanted: Sequence[str] | None) -> list[int]:
    """The position of each wanted lead. If none is named, the first."""
    if wanted is None:
        return [0]
    rows = [find_lead(present, name) for name in wanted]
    if missing := [name for name, row in zip(wanted, rows, strict=True) if row is None]:
        raise InputError(
            f"It lacks the lead{'s' * (len(missing) > 1)} {', '.join(missing)}. It has: {', '.join(present)}."
        )
    return [row for row in rows if row is not None]

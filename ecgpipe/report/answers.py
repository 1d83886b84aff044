"""Answer a student's questions about one study in words, from its scores and its section.json."""

from collections import Counter
from collections.abc import Mapping
from typing import Any, NamedTuple

from ecgpipe.analysis.page_words import counted, listed
from ecgpipe.datasets.paths import CHAMPION
from ecgpipe.features.glossary import look_up, split_lead
from ecgpipe.report.leaderboard import Board
from ecgpipe.report.tables import number, paired_difference, with_interval

Section = Mapping[str, Any]
_INPUTS_NAMED, _LEADS_NAMED = 4, 3


class Answer(NamedTuple):
    question: str
    text: str
    topic: str
    """The part of the study's details that shows the evidence."""


def plain_name(code: str, section: Section) -> str:
    term = look_up(code, section["representation"])
    return term.name if term else code


def _with_verdict(board: Board, *verdicts: str) -> list[str]:
    return [name for name in board.metrics if board.comparison[name]["verdict"] in verdicts]


def _size(board: Board, learner: str) -> int:
    return board.metrics[learner]["model_size"]


def _winner(board: Board) -> Answer:
    best, shares = _with_verdict(board, "best"), board.metrics[CHAMPION]["search"]["shares"]
    winners = (
        f"{len(best)} learners tie for"
        if len(best) > 3
        else f"{listed(best)} {'has' if len(best) == 1 else 'tie for'}"
    )
    members = f"blends {listed(shares)}" if len(shares) > 1 else f"is {listed(shares)} alone"
    score = (
        "" if best == [CHAMPION] else f", and scores {number(board.metrics[CHAMPION]['headline']['test'])}"
    )
    text = (
        f"{winners} the highest test score: {board.score(best[0])}, as {board.measure}. "
        f"The champion, which was chosen without the test split, {members}{score}."
    )
    return Answer("What won?", text, "leaderboard")


def _difference(board: Board) -> Answer:
    best, close, worse = (_with_verdict(board, verdict) for verdict in ("best", "within noise", "worse"))
    level, patients = [*best[1:], *close], counted(board.first["test_size"]["patients"], "test patient")
    if not worse:
        text = f"No. With {patients}, every learner is within noise of the best."
    elif not level:
        gap = paired_difference(board.comparison[worse[0]])
        text = f"Yes. On {patients}, every other learner is worse. The closest, {worse[0]}, differs by {gap}."
    else:
        others = f"Only {worse[0]} is" if len(worse) == 1 else f"The other {len(worse)} are"
        text = (
            f"Partly. With {patients}, {listed(level)} cannot be told from {best[0]}. {others} clearly worse."
        )
    return Answer("Is the difference real?", text, "leaderboard")


def _smallest(board: Board, section: Section) -> Answer:
    def described(name: str) -> str:
        score = number(board.metrics[name]["headline"]["test"])
        return f"{name}, which scores {score} with {_size(board, name):,} learned numbers"

    by_size = sorted(board.metrics, key=lambda name: (_size(board, name), name == CHAMPION))
    enough = next(name for name in by_size if board.comparison[name]["verdict"] != "worse")
    text = f"The smallest model that is not clearly worse than the best is {described(enough)}."
    ratio = _size(board, "backprop") / max(_size(board, enough), 1) if "backprop" in board.metrics else 0
    if ratio >= 2:
        text += f" That is 1/{ratio:.0f} of the size of backprop."
    if by_size[0] != enough:
        text += f" The smallest of all is {described(by_size[0])}."
    return Answer("How small a model is enough?", text, "networks" if section["networks"] else "leaderboard")


def network_described(board: Board, section: Section) -> str | None:
    """The learner whose inputs are listed: the smallest network that is not clearly worse, or else the best."""
    ranked = [name for name in board.metrics if section["networks"].get(name, {}).get("inputs")]
    good = [name for name in ranked if board.comparison[name]["verdict"] != "worse"]
    return min(good, key=lambda name: _size(board, name)) if good else next(iter(ranked), None)


def _inputs(board: Board, section: Section) -> Answer:
    leads = section["leads"] or []
    where = f"leads {listed(leads)}" if 1 < len(leads) <= 3 else counted(len(leads) or 1, "lead")
    parts = listed(section["representation"])
    text = f"The study offers {counted(section['input_count'], 'input')} ({parts}) from {where}."
    if learner := network_described(board, section):
        inputs = section["networks"][learner]["inputs"]
        strongest = "; ".join(plain_name(code, section) for code, _ in inputs[:_INPUTS_NAMED])
        text += f" {learner} reads {len(inputs):,} of them, and gives most weight to: {strongest}."
        used = Counter(lead for code, _ in inputs if (lead := split_lead(code)[1]))
        if len(leads) > 1 and used:
            unused = [lead for lead in leads if lead not in used]
            ranked = [lead for lead, _ in used.most_common()]
            if len(ranked) > _LEADS_NAMED:
                text += f" It uses {len(ranked)} leads, and takes the most inputs from {listed(ranked[:_LEADS_NAMED])}."
            text += f" It has no input from {listed(unused)}." if unused else ""
    return Answer("Which inputs and leads does it read?", text, "inputs")


def kept_kernel(table: Mapping[str, Any]) -> int | None:
    """The place of the model's kernel among the families."""
    kept = table["kept"]["kernel"], table["kept"]["C"]
    return next(
        (place for place, row in enumerate(table["rows"]) if (row["formula"], row["C"]) == kept), None
    )


def _kernel(section: Section) -> Answer:
    def named(table: Mapping[str, Any]) -> str:
        place = kept_kernel(table)
        family = "composition" if place is None else table["rows"][place]["family"]
        return f"the {family.replace('composition', 'composed').replace('_', ' ')} kernel"

    first, *others = tables = section["kernels"]
    if others:
        kernels = listed(f"{named(table)} for {table['label'] or table['title']}" for table in tables)
        return Answer("Which kernel won?", f"The models keep {kernels}.", "kernels")
    text = f"{first['title']} kept {named(first)} {first['kept']['kernel']}, with C = {first['kept']['C']}."
    if kept_kernel(first):
        text += (
            " Another led the search, but this one did better when the finalists were retrained on more data."
        )
    return Answer("Which kernel won?", text, "kernels")


def _length(section: Section) -> Answer:
    first, *others = tables = section["lengths"]
    kept, score = first["kept"], "validation_macro_f1"
    if others:
        lengths = (f"{table['kept']['length']} for {table['label'] or table['title']}" for table in tables)
        text = f"The values kept of each lead's beat are {listed(lengths)}."
    else:
        own = next(
            row for row in first["rows"] if all(row[key] == kept[key] for key in ("learner", "length"))
        )
        best = max(first["rows"], key=lambda row: row[score])
        text = f"{first['title']} kept {kept['length']} values of each lead's beat, "
        text += f"as if sampled at {kept['rate_hz']:.0f} Hz. Its validation macro F1 is {number(own[score])}"
        text += (
            f", against {number(best[score])} at best, with {best['length']} values."
            if best[score] > own[score]
            else ", the best of all."
        )
    return Answer("How short can a beat be?", text, "lengths")


def other_sources(metrics: Mapping[str, Any]) -> dict[str, Mapping[str, Any]]:
    """The summary of each source of the test split, and of each external set."""
    external = {f"{name} (external)": own for name, own in metrics.get("external", {}).items()}
    return metrics.get("test_sources", {}) | external


def _elsewhere(sources: Mapping[str, Mapping[str, Any]]) -> Answer:
    scored = [
        f"{with_interval(own['score'], own['low'], own['high'])} on {name}"
        for name, own in sources.items()
        if "score" in own
    ]
    sentences = [f"The champion scores {listed(scored)}."] if scored else []
    sentences += [
        f"It calls at least one beat wrongly in {own['records_with_any']:.1%} of the {name} records."
        for name, own in sources.items()
        if "records_with_any" in own
    ]
    return Answer("Does it hold on each database?", " ".join(sentences), "sources")


def answers(board: Board, section: Section) -> list[Answer]:
    found = [_winner(board), _difference(board), _smallest(board, section)]
    if sources := other_sources(board.metrics[CHAMPION]):
        found.append(_elsewhere(sources))
    found.append(_inputs(board, section))
    if section["kernels"]:
        found.append(_kernel(section))
    if section["lengths"]:
        found.append(_length(section))
    return found

"""Copy the glossary into the tables of docs/inputs.md: `python -m docs.refresh_inputs`."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from ecgpipe.features.glossary import GLOSSARY, UNITS

PAGE = Path(__file__).with_name("inputs.md")
MARK = "<!-- The rest of this page is written by docs/refresh_inputs.py. -->\n"
_PLACEHOLDERS = {"n": "N", "m": "M", "input": "INPUT", "unit": "INPUT's", "definition": ""}


def _table(heading: str, columns: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [columns, ["---"] * len(columns), *rows]
    cells = ([cell.format(**_PLACEHOLDERS).strip() for cell in line] for line in lines)
    return f"\n## {heading}\n\n" + "".join(f"| {' | '.join(line)} |\n" for line in cells)


def refreshed() -> str:
    tables = [_table("Units", ["Unit", "Meaning"], UNITS.items())]
    for part, terms in GLOSSARY.items():
        rows = [[f"`{code}`", *term] for code, term in terms.items()]
        tables.append(_table(f"`{part}`", ["Input", "Plain name", "Unit", "Definition"], rows))
    return PAGE.read_text("utf-8").partition(MARK)[0] + MARK + "".join(tables)


if __name__ == "__main__":
    PAGE.write_text(refreshed(), "utf-8", newline="\n")

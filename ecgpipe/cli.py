"""The `ecgpipe` command. Each subcommand imports what it needs, so that --help is instant."""

import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from ecgpipe.console import Jobs, StudyName, collect_garbage_rarely, new_app, plain_errors, progress

app = new_app("Classify single ECG beats, with honest scores on unseen patients. Not a medical device.")
app.callback()(collect_garbage_rarely)


@app.command()
@plain_errors
def predict(
    files: Annotated[
        list[Path],
        typer.Argument(
            metavar="FILE...", help="Files or folders: WFDB, EDF, XML, DICOM, text, Excel and more."
        ),
    ],
    out: Annotated[
        Path, typer.Option(metavar="DIR", help="Gets a folder for each file, and the table recordings.csv.")
    ],
    model: Annotated[
        Path | None, typer.Option(help="A model to label the beats. Default: the bundled arrhythmia model.")
    ] = None,
    fs: Annotated[
        float | None, typer.Option(metavar="HZ", help="The sampling rate, if the file states none.")
    ] = None,
    lead: Annotated[str | None, typer.Option(metavar="NAME", help="The lead or column to read.")] = None,
    unit: Annotated[
        str | None, typer.Option("--unit", metavar="UNIT", help="mV, uV or V, if the file states none.")
    ] = None,
    jobs: Jobs = 0,
) -> None:
    """Report the findings, rhythm and beats of your own recordings."""
    from ecgpipe.analysis.batch import console_line, predict_all, table_row, write_table
    from ecgpipe.analysis.model import load_model
    from ecgpipe.analysis.predict import PredictOptions

    options = PredictOptions(load_model(model) if model else None, fs, lead, unit)
    out.mkdir(parents=True, exist_ok=True)
    rows = []
    try:
        for outcome in predict_all(files, out, options, jobs or -1):
            rows.append(table_row(outcome, out, options))
            typer.echo(console_line(outcome), err=bool(outcome.error))
            if outcome.note:
                typer.echo(outcome.note)
    finally:
        if moved := write_table(out, rows):
            typer.echo(f"A file that had the table's name was moved to {moved}.")
    if any(row["status"] == "refused" for row in rows):
        raise typer.Exit(1)


@app.command()
@plain_errors
def init(folder: Annotated[Path, typer.Argument(metavar="DIR", help="Where to make it.")]) -> None:
    """Create a git and DVC project. Nothing is ever overwritten."""
    from ecgpipe.project.init import init_project

    init_project(folder)
    typer.echo(
        f"Created a project in {folder}. Choose its studies in params.yaml, then run `ecgpipe repro` there."
    )


def _reproduce(folder: Path, jobs: int, stages: Sequence[str] = ()) -> None:
    from ecgpipe.project.repro import reproduce

    failed = reproduce(folder, jobs, stages, typer.echo)
    for stage, output in failed.items():
        typer.echo(f"\n{stage} failed:\n{output}", err=True)
    if failed:
        raise typer.Exit(1)


@app.command()
@plain_errors
def repro(
    stages: Annotated[list[str] | None, typer.Argument(help="Only these stages, and what they need.")] = None,
    jobs: Jobs = 0,
) -> None:
    """Do what `dvc repro` does, with independent stages side by side."""
    _reproduce(Path(), jobs, stages or ())


@app.command()
@plain_errors
def demo(
    keep: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Make the project here, and keep it.")
    ] = None,
    jobs: Jobs = 0,
) -> None:
    """Run the whole pipeline on a simulated cohort, offline, and print the results."""
    from ecgpipe.project.demo import make_demo_project
    from ecgpipe.report.leaderboard import results_text

    with tempfile.TemporaryDirectory(prefix="ecgpipe-demo-", ignore_cleanup_errors=True) as scratch:
        folder = keep or Path(scratch)
        make_demo_project(folder)
        _reproduce(folder, jobs)
        typer.echo(f"\n{results_text(folder, None)}")
    typer.echo(
        f"The report is {keep / 'data/report.html'}."
        if keep
        else "Add --keep DIR to keep the project and its report."
    )


@app.command()
@plain_errors
def results(
    rev: Annotated[
        str | None, typer.Argument(help="A commit, branch, tag or experiment to show the change since.")
    ] = None,
) -> None:
    """Print the leaderboard."""
    from ecgpipe.report.leaderboard import results_text

    typer.echo(results_text(Path(), rev))


@app.command()
@plain_errors
def crossval(
    study: StudyName,
    learners: Annotated[list[str], typer.Argument(metavar="LEARNER...", help="Blocks under `learners`.")],
    folds: Annotated[int, typer.Option(min=2, help="How many groups of patients.")] = 5,
    seed: Annotated[int, typer.Option(min=0, help="Draws the folds.")] = 0,
    jobs: Jobs = 0,
) -> None:
    """Cross-validate by patient, without the test split. Choose settings by this."""
    from ecgpipe.datasets.dataset import Dataset
    from ecgpipe.params import read_params
    from ecgpipe.report.score_text import crossval_text
    from ecgpipe.scoring.crossval import cross_validate
    from ecgpipe.scoring.measure import Measure
    from ecgpipe.scoring.metrics import Scored
    from ecgpipe.training.blocks import learner_block

    params = read_params()
    settings = params.block("studies", study)
    estimators = {name: learner_block(name, params.block("learners", name)).estimator for name in learners}
    _reproduce(Path(), jobs, [f"split@{study}"])
    data = Dataset.open(study)
    measure, records = Measure.of(data.description, settings), data.resplit().records
    may_hold_data = settings.get("champion_may_hold_data", False)
    with progress("Fits") as show:
        outcomes = cross_validate(data, estimators, folds, seed, jobs or -1, show, may_hold_data)
    typer.echo(
        crossval_text(
            {name: Scored(data.description, measure, own, records) for name, own in outcomes.items()}
        )
    )


@app.command()
@plain_errors
def evaluate(
    model: Annotated[
        Path, typer.Argument(help="A model file, or arrhythmia, rhythm or diagnosis for a bundled one.")
    ],
    source: Annotated[Path, typer.Argument(help="A manifest, or a folder of annotated WFDB records.")],
    json: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also write the scores to this file.")
    ] = None,
    lead: Annotated[
        str | None, typer.Option(metavar="NAME", help="The lead for a model of one lead to read.")
    ] = None,
    unit: Annotated[
        str | None, typer.Option("--unit", metavar="UNIT", help="mV, uV or V, for files that state none.")
    ] = None,
    annotator: Annotated[str, typer.Option(metavar="EXT", help="The annotation files' extension.")] = "atr",
    jobs: Jobs = 0,
) -> None:
    """Score a saved model on labelled recordings."""
    from ecgpipe.analysis.evaluation import evaluate_file
    from ecgpipe.output import write_json
    from ecgpipe.report.score_text import evaluation_text

    with progress("Records") as show:
        scored, metrics = evaluate_file(model, source, annotator, lead, unit, jobs or -1, show)
    typer.echo(evaluation_text(scored, metrics))
    if json:
        write_json(json, metrics)

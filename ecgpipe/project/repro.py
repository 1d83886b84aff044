"""Run independent stages at once, each through its own `dvc repro --single-item`."""

import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from contextlib import chdir, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import psutil
from joblib import cpu_count

from ecgpipe.errors import InputError

_POLL_S = 0.02
_PATIENCE_S = 20


@dataclass(frozen=True)
class Plan:
    needs: dict[str, set[str]]
    """Each stage's upstream stages, in the order in which `dvc repro` would take them."""
    changed: set[str]


@dataclass
class _Running:
    process: subprocess.Popen[bytes]
    log: IO[bytes]
    cores: int
    started: float


def plan(folder: Path, targets: Sequence[str]) -> Plan:
    from dvc.exceptions import DvcException
    from dvc.repo import Repo
    from dvc.repo.reproduce import collect_stages, get_active_graph, plan_repro

    if not (folder / "dvc.yaml").is_file():
        raise InputError("There is no dvc.yaml here. Run this in a project, or make one with `ecgpipe init`.")
    try:
        with chdir(folder), Repo(_wait_for_lock=True) as repo, repo.lock:
            graph = get_active_graph(repo.index.graph)
            needs, changed = {}, set[str]()
            for stage in plan_repro(graph, collect_stages(repo, targets or ["dvc.yaml"])):
                name = stage.addressing
                needs[name] = {upstream.addressing for upstream in graph.successors(stage)}
                if needs[name] & changed or stage.changed():
                    changed.add(name)
    except DvcException as error:
        cause = f": {error.__cause__}" if error.__cause__ else ""
        hint = "\nIf DVC was killed while writing it, run `git restore dvc.lock`." * (
            "dvc.lock" in str(error)
        )
        raise InputError(f"{error}{cause}{hint}") from None
    return Plan(needs, changed)


def _start(folder: Path, stage: str, cores: int) -> _Running:
    environment = {
        **os.environ,
        **dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1"),
        "ECGPIPE_JOBS": str(cores),
        # Stages run `python`, which must be this one, whether or not its environment is activated.
        "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ.get("PATH", "")]),
    }
    log = tempfile.TemporaryFile()  # noqa: SIM115
    command = [
        sys.executable,
        "-m",
        "ecgpipe.project.dvc_process",
        "--wait-for-lock",
        "--quiet",
        "repro",
        "--single-item",
        stage,
    ]
    process = subprocess.Popen(
        command, cwd=folder, env=environment, stdin=subprocess.DEVNULL, stdout=log, stderr=log
    )
    return _Running(process, log, cores, time.monotonic())


def _stop(running: list[_Running]) -> None:
    deadline = time.monotonic() + _PATIENCE_S
    while alive := [job.process for job in running if job.process.poll() is None]:
        with suppress(KeyboardInterrupt, psutil.Error):
            for process in alive:
                for child in psutil.Process(process.pid).children(recursive=True):
                    child.kill()
                if time.monotonic() > deadline:
                    process.kill()
            time.sleep(_POLL_S)


def _order_lock(path: Path, order: list[str]) -> None:
    """DVC appends each new stage to dvc.lock as it finishes. Put them as a serial run would have."""
    from dvc.utils.serialize import dump_yaml, load_yaml

    if not path.is_file():
        return
    lock = load_yaml(path)
    stages = lock["stages"]
    ordered = {name: stages[name] for name in [*order, *stages] if name in stages}
    if list(ordered) != list(stages):
        temporary = path.with_suffix(".lock.part")
        dump_yaml(temporary, lock | {"stages": ordered})
        temporary.replace(path)


def reproduce(folder: Path, jobs: int, targets: Sequence[str], say: Callable[[str], None]) -> dict[str, str]:
    """Returns what each failed stage printed. A failure holds back only the stages that depend on it."""
    from dvc.utils.serialize import load_yaml

    folder = folder.resolve()
    work = plan(folder, targets)
    waiting = [stage for stage in work.needs if stage in work.changed]
    if not waiting:
        say("Everything is up to date.")
        return {}
    lock = folder / "dvc.lock"
    order = [*(load_yaml(lock).get("stages", ()) if lock.is_file() else ()), *work.needs]
    jobs = jobs or cpu_count()
    cores, total, finished = min(jobs, cpu_count()), len(waiting), 0
    running: dict[str, _Running] = {}
    failed: dict[str, str] = {}
    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        while True:
            unfinished = {*waiting, *running, *failed}
            ready = [stage for stage in waiting if not work.needs[stage] & unfinished][: jobs - len(running)]
            for index, stage in enumerate(ready):
                free = cores - sum(job.cores for job in running.values())
                if free < 1 and jobs <= cores:
                    break
                running[stage] = _start(folder, stage, max(1, free // (len(ready) - index)))
                waiting.remove(stage)
                say(f"{'':>{2 * len(str(total)) + 3}} started {stage}")
            if not running:
                break
            time.sleep(_POLL_S)
            for stage in [stage for stage, job in running.items() if job.process.poll() is not None]:
                job, finished = running.pop(stage), finished + 1
                with job.log:
                    if job.process.returncode:
                        job.log.seek(0)
                        failed[stage] = job.log.read().decode(errors="replace").strip()
                seconds = time.monotonic() - job.started
                verdict = "FAILED " if stage in failed else "done   "
                say(f"[{finished:>{len(str(total))}}/{total}] {verdict} {stage} ({seconds:.1f} s)")
    finally:
        _stop(list(running.values()))
        signal.signal(signal.SIGTERM, previous)
        _order_lock(lock, order)
    if waiting:
        say(f"Not run, because they depend on a failed stage: {', '.join(waiting)}")
    return failed

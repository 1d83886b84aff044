"""Do what `dvc repro` does, with independent stages side by side."""

import os
import re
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
from ecgpipe.params import read_params
from ecgpipe.pipeline.watching import update_watched
from ecgpipe.project.dvc_stages import Pipeline, open_pipeline

_POLL_S = 0.01
_PROGRESS_LINE = re.compile(r".*: [\d,]+ of [\d,]+")


@dataclass
class _Running:
    process: psutil.Popen
    log: IO[bytes]
    cores: int
    started: float

    def output(self) -> list[str]:
        with self.log:
            self.log.seek(0)
            lines = self.log.read().decode(errors="replace").splitlines()
        return [line for line in lines if not _PROGRESS_LINE.fullmatch(line)]

    def kill(self) -> None:
        with suppress(psutil.Error):
            for process in [*self.process.children(recursive=True), self.process]:
                with suppress(psutil.Error):
                    process.kill()
        self.process.wait()
        self.log.close()


def _start(pipeline: Pipeline, stage: str, cores: int) -> _Running:
    environment = {
        **os.environ,
        **dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1"),
        "ECGPIPE_JOBS": str(cores),
        "DVC_STAGE": stage,
        # Stages run `python`, which must be this one, whether or not its environment is activated.
        "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ.get("PATH", "")]),
    }
    log = tempfile.TemporaryFile()  # noqa: SIM115
    command, folder = pipeline.command(stage)
    process = psutil.Popen(
        command, shell=True, cwd=folder, env=environment, stdin=subprocess.DEVNULL, stdout=log, stderr=log
    )
    return _Running(process, log, cores, time.monotonic())


def _run(
    pipeline: Pipeline, jobs: int, running: dict[str, _Running], say: Callable[[str], None]
) -> dict[str, str]:
    waiting, failed = list(pipeline.needs), dict[str, str]()
    cores, total, quiet = min(jobs, cpu_count()), len(waiting), True
    while True:
        unfinished = {*waiting, *running, *failed}
        ready = [stage for stage in waiting if not pipeline.needs[stage] & unfinished]
        free = cores - sum(job.cores for job in running.values())
        if ready and len(running) < jobs and (free > 0 or jobs > cores):
            waiting.remove(stage := ready[0])
            if pipeline.needs_running(stage):
                # Stages that are up to date take no core.
                rivals = sum(
                    1 for _ in zip(range(free - 1), filter(pipeline.changed, ready[1:]), strict=False)
                )
                running[stage], quiet = _start(pipeline, stage, max(1, free // (1 + rivals))), False
                say(f"{'':>{2 * len(str(total)) + 3}} started {stage}")
            continue
        if not running:
            break
        time.sleep(_POLL_S)
        for stage in [stage for stage, job in running.items() if job.process.poll() is not None]:
            job = running.pop(stage)
            seconds, lines = time.monotonic() - job.started, job.output()
            if job.process.returncode:
                failed[stage] = "\n".join(lines)
            elif problem := pipeline.record(stage):
                failed[stage] = problem
            count = f"[{total - len(waiting) - len(running):>{len(str(total))}}/{total}]"
            say(f"{count} {'FAILED ' if stage in failed else 'done   '} {stage} ({seconds:.1f} s)")
            for line in [] if stage in failed else lines:
                say(line)
    if waiting:
        say(f"{len(waiting)} stages were not run, because they depend on a failed one.")
    elif quiet:
        say("Everything is up to date.")
    return failed


def reproduce(folder: Path, jobs: int, targets: Sequence[str], say: Callable[[str], None]) -> dict[str, str]:
    """Returns what each failed stage printed. A failure holds back only the stages that depend on it."""
    if not (folder / "dvc.yaml").is_file():
        raise InputError("There is no dvc.yaml here. Run this in a project, or make one with `ecgpipe init`.")
    running: dict[str, _Running] = {}
    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with chdir(folder):
            update_watched(read_params())
            with open_pipeline(targets) as pipeline:
                try:
                    return _run(pipeline, jobs or cpu_count(), running, say)
                finally:
                    for job in running.values():
                        job.kill()
    finally:
        signal.signal(signal.SIGTERM, previous)

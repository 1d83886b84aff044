"""The steps of `dvc repro` around one stage, taken apart so that several stages can run at once.

DVC's public interface runs one stage at a time, and a DVC process for each stage would spend longer on
dvc.lock than on the work. So this file, and no other, uses DVC's internals. pyproject.toml caps DVC's version,
and a test checks that the results and dvc.lock equal those of `dvc repro`.
"""

import logging
import signal
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import groupby
from typing import Any

from dvc.exceptions import DvcException
from dvc.repo import Repo
from dvc.repo.reproduce import collect_stages, get_active_graph, plan_repro
from dvc.stage.cache import RunCacheNotFoundError

from ecgpipe.errors import InputError


class Pipeline:
    def __init__(self, repo: Repo, targets: Sequence[str]) -> None:
        graph = get_active_graph(repo.index.graph)
        ordered = plan_repro(graph, collect_stages(repo, targets or ["dvc.yaml"]))
        self._repo, self._finished = repo, set[str]()
        self._stages: dict[str, Any] = {stage.addressing: stage for stage in ordered}
        self.needs = {
            stage.addressing: {each.addressing for each in graph.successors(stage)} for stage in ordered
        }
        """Each stage's upstream stages, in the order in which `dvc repro` would take them."""

    def changed(self, name: str) -> bool:
        return bool(self._stages[name].changed())

    def needs_running(self, name: str) -> bool:
        """False if the stage is up to date, or now is, from the run cache. Else its old outputs are gone."""
        stage = self._stages[name]
        if not stage.changed():
            return False
        if stage.cmd and not stage.frozen:
            stage.remove_outs(ignore_remove=False, force=False)
            try:
                self._repo.stage_cache.restore(stage)
            except RunCacheNotFoundError:
                stage.save_deps()
                return True
        if problem := self.record(name):
            raise InputError(problem)
        return False

    def command(self, name: str) -> tuple[str, str]:
        """The shell command, and the folder to run it in."""
        stage = self._stages[name]
        return " && ".join(stage.cmd) if isinstance(stage.cmd, list) else stage.cmd, stage.wdir

    def record(self, name: str) -> str:
        """Hashes and caches what the stage wrote. Returns DVC's complaint, if it has one."""
        stage = self._stages[name]
        try:
            stage.save(run_cache=all(out.use_cache or out.is_metric or out.is_plot for out in stage.outs))
            stage.commit()
        except DvcException as error:
            return str(error)
        self._finished.add(name)
        return ""

    def write_lock(self) -> None:
        finished = [stage for name, stage in self._stages.items() if name in self._finished]
        # DVC rewrites dvc.lock in place, so Ctrl-C must wait.
        previous = signal.signal(signal.SIGINT, signal.SIG_IGN)
        try:
            for _, stages in groupby(finished, lambda stage: stage.dvcfile.path):
                own = list(stages)
                own[0].dvcfile.dump_stages(own, update_pipeline=False)
        finally:
            signal.signal(signal.SIGINT, previous)


@contextmanager
def open_pipeline(targets: Sequence[str]) -> Iterator[Pipeline]:
    """The project in the current folder. Stages that finished are in dvc.lock afterwards, whatever happened."""
    logging.getLogger("dvc").setLevel(logging.ERROR)
    try:
        with Repo() as repo, repo.lock:
            pipeline = Pipeline(repo, targets)
            try:
                yield pipeline
            finally:
                pipeline.write_lock()
    except DvcException as error:
        cause = f": {error.__cause__}" if error.__cause__ else ""
        hint = "\nIf DVC was killed while writing it, run `git restore dvc.lock`." * (
            "dvc.lock" in str(error)
        )
        raise InputError(f"{error}{cause}{hint}") from None

"""A real scheduler and two workers on loopback. They run in another folder, and see none of the project."""

import shutil
import socket
import subprocess
import sys
import time

import pytest

from ecgpipe.project.init import edit_params
from tests.conftest import ROOT
from tests.projects import contents, environment, shell

distributed = pytest.importorskip("distributed")


def free_address():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return f"tcp://127.0.0.1:{probe.getsockname()[1]}"


@pytest.fixture
def cluster(tmp_path):
    address = free_address()
    loopback = ["--no-dashboard", "--dashboard-address", "127.0.0.1:0"]

    def launch(*arguments):
        return subprocess.Popen(
            ["dask", *arguments, *loopback], cwd=tmp_path, env=environment(), stderr=subprocess.DEVNULL
        )

    processes = [launch("scheduler", "--host", address)]
    processes += [
        launch("worker", address, "--host", "127.0.0.1", "--nthreads", "1", "--no-nanny") for _ in range(2)
    ]
    try:
        with distributed.Client(address, timeout=120, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
            yield address, client, processes[1:]
    finally:
        for process in processes:
            process.kill()
            process.wait()


@pytest.fixture
def copy(trained, tmp_path):
    return shutil.copytree(trained, tmp_path / "copy")


def tasks_done(client):
    return sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values())


def test_records_candidates_and_repeats_give_identical_results_on_a_cluster(copy, cluster):
    address, client, _ = cluster
    edit_params(copy, lambda params: params["learners"]["neat"].update(repeats=2))
    shell(copy, "python -m stages.train neat beats")
    local = contents(copy, "data", "metrics")
    for stage in ("segment beats", "train svm_ga beats", "train downsample beats", "train neat beats"):
        before = tasks_done(client)
        shell(copy, f"python -m stages.{stage}", ECGPIPE_DASK=address)
        assert tasks_done(client) > before, stage
    assert contents(copy, "data", "metrics") == local
    shutil.copytree(ROOT / "ecgpipe", copy / "ecgpipe")
    with (copy / "ecgpipe/features/shape.py").open("a") as source:
        source.write("EDITED = True\n")
    assert "has other ecgpipe code" in shell(
        copy, "python -m stages.segment beats", ok=False, ECGPIPE_DASK=address
    )


def test_a_worker_killed_mid_run_changes_nothing(copy, cluster):
    address, client, workers = cluster
    edit_params(copy, lambda params: params["learners"]["topology_list"].update(generations=25))
    shell(copy, "python -m stages.train topology_list beats")
    local = contents(copy, "data/models", "metrics")
    (copy / "data/models/beats/topology_list.safetensors").unlink()
    command = [sys.executable, "-m", "stages.train", "topology_list", "beats"]
    with subprocess.Popen(command, cwd=copy, env=environment(ECGPIPE_DASK=address)) as run:
        while tasks_done(client) < 8 and run.poll() is None:
            time.sleep(0.02)
        assert run.poll() is None
        workers[0].kill()
        assert run.wait(300) == 0
    assert contents(copy, "data/models", "metrics") == local


def test_a_scheduler_that_does_not_answer_is_named(copy):
    output = shell(copy, "python -m stages.train svm_ga beats", ok=False, ECGPIPE_DASK=free_address())
    assert "No Dask scheduler with a worker answers" in output
    assert "Traceback" not in output

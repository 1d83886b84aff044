"""Spread independent tasks over threads, processes or, when ECGPIPE_DASK is set, over a Dask cluster."""

import os
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from functools import cache, lru_cache
from typing import Any, Generic, TypeVar
from warnings import catch_warnings

from joblib import Parallel, delayed, effective_n_jobs
from threadpoolctl import ThreadpoolController

from ecgpipe.errors import InputError
from ecgpipe.fingerprint import code_fingerprint

Shared = TypeVar("Shared")
Item = TypeVar("Item")
Result = TypeVar("Result")

CONNECT_TIMEOUT_S = 10
_TASKS_AHEAD = 4  # For each thread of a cluster, so that one slow task leaves no worker idle.
PROCESSES_PAY_FROM = 40  # Fewer records than this are done before other processes have started.
_inside_task: ContextVar[bool] = ContextVar("inside_task", default=False)


@lru_cache(maxsize=1)
def _thread_pools(modules_imported: int) -> ThreadpoolController:
    """Finding them takes as long as labelling a short recording, and only an import can add one."""
    return ThreadpoolController()


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """BLAS and OpenMP round differently for each thread count, so all parallel work goes through Workers."""
    with _thread_pools(len(sys.modules)).limit(limits=1):
        yield


def _connect(address: str) -> Any:
    try:
        from distributed import Client

        client = Client(address, timeout=CONNECT_TIMEOUT_S)
        client.wait_for_workers(1, timeout=CONNECT_TIMEOUT_S)
        return client
    except ImportError:
        raise InputError(
            "ECGPIPE_DASK is set, but Dask is missing. Install ecgpipe's `dask` extra."
        ) from None
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler with a worker answers at ECGPIPE_DASK={address}: {error}"
        ) from None


class _Parcel(Generic[Shared]):
    """Hides data from Dask, which would take lists and tuples apart."""

    def __init__(self, content: Shared) -> None:
        self.content = content
        self.code: str | None = None

    def itself(self) -> "_Parcel[Shared]":
        return self


def _run(task: Callable[[Shared, Item], Result], shared: _Parcel[Shared], item: Item, remote: bool) -> Result:
    token = _inside_task.set(True)
    try:
        if remote:
            _require_same_code(shared.code)
            _thread_pools(len(sys.modules)).limit(limits=1)
        return task(shared.content, item)
    finally:
        _inside_task.reset(token)


def _run_parcel(
    task: Callable[[Shared, Item], Result], shared: _Parcel[Shared], item: _Parcel[Item]
) -> Result:
    return _run(task, shared, item.content, True)


@cache
def _require_same_code(code: str | None) -> None:
    if code not in (None, code_fingerprint()):
        raise InputError(
            "A Dask worker has other ecgpipe code than this project. Install the same version there."
        )


class Workers(Generic[Shared]):
    """Runs `task(shared, item)` for many items, and returns the results in order.

    `shared` is sent to a cluster once, however often `map` is called. A task is a module-level function
    that reads no files and draws no random numbers but from a seed in its item, so that results do not
    depend on where it ran. `cluster=False` keeps tasks of a few milliseconds on this machine's threads.
    `processes=True` is for tasks that hold the GIL; each process takes about a second to start.
    """

    def __init__(
        self, shared: Shared, n_jobs: int | None, *, cluster: bool = True, processes: bool = False
    ) -> None:
        self._processes = processes
        self._shared = _Parcel(shared)
        nested = _inside_task.get()
        self._jobs = 1 if nested else effective_n_jobs(n_jobs or 1)
        self._address = os.environ.get("ECGPIPE_DASK") if cluster and not nested else None
        self._stack = ExitStack()
        self._parallel: Parallel | None = None
        self._client: Any = None

    def __enter__(self) -> "Workers[Shared]":
        if self._address:
            client = self._client = self._stack.enter_context(_connect(self._address))
            self._shared.code = code_fingerprint()
            # As a task's result, unlike scattered data, it outlives the workers that hold it.
            with catch_warnings(action="ignore", category=UserWarning):  # Dask advises against large tasks.
                self._shared = client.submit(self._shared.itself, pure=False)
        elif self._jobs > 1:
            # The limit is the whole process's. A thread that lifted its own would lift it for the others too.
            self._stack.enter_context(one_blas_thread())
            kind = "loky" if self._processes else "threading"
            parallel = Parallel(self._jobs, kind, return_as="generator", max_nbytes=None)
            self._parallel = self._stack.enter_context(parallel)
        return self

    def __exit__(self, *error: Any) -> None:
        self._stack.__exit__(*error)

    def stream(self, task: Callable[[Shared, Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        """Takes items only as workers become free, so that they need not all be in memory."""
        if self._client:
            return self._on_cluster(task, items)
        if self._parallel is None:
            return (_run(task, self._shared, item, False) for item in items)
        return self._parallel(delayed(_run)(task, self._shared, item, self._processes) for item in items)

    def _on_cluster(self, task: Callable[[Shared, Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        sent: deque[Any] = deque()
        ahead = _TASKS_AHEAD * max(1, sum(self._client.nthreads().values()))
        for item in items:
            with catch_warnings(action="ignore", category=UserWarning):
                sent.append(self._client.submit(_run_parcel, task, self._shared, _Parcel(item), pure=False))
            if len(sent) >= ahead:
                yield sent.popleft().result()
        while sent:
            yield sent.popleft().result()

    def map(self, task: Callable[[Shared, Item], Result], items: Iterable[Item]) -> list[Result]:
        return list(self.stream(task, items))

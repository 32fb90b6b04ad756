"""Run batches of replicates in other processes: on an executor or on a Dask cluster."""

import multiprocessing
import os
import queue
import sys
import tempfile
import threading
import time
import uuid
import warnings
from collections.abc import Callable, Iterator
from concurrent import futures
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import replace
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from .. import _checks
from .._engine import identity, keys
from . import parcels
from .cache import MACHINE
from .experiment import Experiment, Results

Job = tuple[Experiment, range]
Parcel = tuple[str, Any]  # a token, and a pickle or the place to fetch it from

WAIT_SECONDS = 0.2  # Windows delivers Ctrl-C only between waits
# What this process is sending, by token. A worker that lives in it takes these as they are:
# unpickling a notebook's class here would tie its methods to a snapshot of the globals.
_originals: dict[str, Any] = {}


def connected(executor: Any) -> Any:
    """A context with `executor`, or else a client of the scheduler that is set, or None."""
    if not (isinstance(executor, futures.Executor | None) or _is_dask(executor)):
        wanted = "a concurrent.futures.Executor or a dask.distributed.Client"
        raise _checks.refusal("executor", executor, wanted)
    address = os.environ.get("BANDITS_SCHEDULER")
    if executor is not None or not address:
        return nullcontext(executor)
    try:
        from distributed import Client
    except ImportError:
        raise ValueError(
            f"BANDITS_SCHEDULER={address!r} needs Dask: install the `cluster` extra."
        ) from None
    return Client(address, set_as_default=False, timeout=10)


def machine(executor: Any) -> str:
    """The kind of machine that will do the work, as far as one worker can tell."""
    local = futures.ThreadPoolExecutor | futures.ProcessPoolExecutor | None
    if isinstance(executor, local):
        return identity.machine()
    return str(_submit(executor, identity.machine).result())


def run(jobs: list[Job], executor: Any, finish: Callable[[Job, Results], None]) -> None:
    """Hand each job to `finish` as it ends. An error or Ctrl-C stops the others."""
    # Workers stop once this file exists. It stays, since a queued job may start late.
    stop_file = Path(tempfile.gettempdir(), f"bandits-stop-{uuid.uuid4().hex}")
    caller = identity.CORE, os.getpid(), str(stop_file)
    ended: queue.SimpleQueue[Any] = queue.SimpleQueue()
    pending: dict[Any, Job] = {}
    # All of a user's code travels in one pickle, since each would bring its own copy of the
    # globals. The library's environments travel apart, since their tables may be large.
    places = {experiment: n for n, experiment in enumerate(dict(jobs))}
    together = [replace(x, environment=None) if _apart(x) else x for x in places]
    with _sharing(executor) as share:
        try:
            for experiment, batch in jobs:
                task = places[experiment], batch, _world_key(experiment, batch)
                parts = share(together), share(_apart(experiment))
                future = _submit(executor, _work, *caller, *task, *parts)
                pending[future] = experiment, batch
                future.add_done_callback(ended.put)
            while pending:
                future = _next(ended)
                finish(pending.pop(future), future.result())
        except BaseException:
            if _is_dask(executor):
                executor.cancel(list(pending))
            else:
                stop_file.touch()
                for future in pending:
                    future.cancel()
            raise


def _apart(experiment: Experiment) -> Any:
    """Its environment if that is the library's, and else None."""
    return (
        experiment.environment if identity.is_ours(type(experiment.environment)) else None
    )


@contextmanager
def _sharing(executor: Any) -> Iterator[Callable[[Any], Parcel]]:
    """A function that packs each thing once, so that a worker fetches it once if it can."""
    sent: dict[int, Parcel] = {}

    def share(thing: Any) -> Parcel:
        if id(thing) not in sent:
            token = uuid.uuid4().hex
            sent[id(thing)] = token, _post(parcels.pack(thing), executor, folder, token)
            _originals[token] = thing
        return sent[id(thing)]

    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        try:
            yield share
        finally:
            for token, _ in sent.values():
                _originals.pop(token, None)


def _post(data: bytes, executor: Any, folder: str, name: str) -> Any:
    if _is_dask(executor):
        # A task, unlike scattered data, is made again if its worker dies.
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            return _submit(executor, bytes, data)
    if isinstance(executor, futures.ProcessPoolExecutor):
        Path(folder, name).write_bytes(data)
        return Path(folder, name)
    return data


def _submit(executor: Any, *call: Any) -> Any:
    options = {"pure": False} if _is_dask(executor) else {}
    return executor.submit(*call, **options)


def _is_dask(executor: Any) -> bool:
    return hasattr(executor, "scatter")


def _next(ended: queue.SimpleQueue[Any]) -> Any:
    while True:
        with suppress(queue.Empty):
            return ended.get(timeout=WAIT_SECONDS)


def _world_key(experiment: Experiment, batch: range) -> str:
    """Of a user's world in a batch's first replicate, less the digits that a CPU may move."""
    if identity.is_ours(type(experiment.environment)):
        return ""
    values = vars(experiment.world(batch.start)).values()
    with np.errstate(over="ignore"):
        return keys.key([np.asarray(value, np.float32) for value in values])


# The worker's side.


def _work(
    core: str,
    caller: int,
    stop_file: str,
    place: int,
    batch: range,
    world: str,
    *parts: Parcel,
) -> Results:
    if core != identity.CORE:
        raise ValueError(
            "A worker has another version of decoupled-bandits than this process: "
            "install the same one everywhere and restart the workers."
        )

    def report(rounds: int) -> None:
        if os.path.exists(stop_file) or _dask_has_cancelled():
            raise futures.CancelledError

    report(0)
    parent = multiprocessing.parent_process()
    if parent and parent.pid == caller:
        _end_with(parent)
    together, apart = (_receive(*parcel) for parcel in parts)
    experiment = replace(together[place], environment=apart) if apart else together[place]
    if _world_key(experiment, batch) != world:
        raise ValueError(
            f"{type(experiment.environment).__name__}.setup returns another world on a "
            "worker than in this process: give the workers the same data files, draw only "
            "from `rng`, and use `np.zeros` and not `np.empty`."
        )
    made_on: Any = identity.machine()
    return experiment.run(batch, report) | {MACHINE: made_on}


@lru_cache(16)  # so that a table is read once
def _receive(token: str, source: bytes | Path) -> Any:
    if token in _originals:
        return _originals[token]
    return parcels.unpack(source.read_bytes() if isinstance(source, Path) else source)


@cache
def _end_with(parent: Any) -> None:
    """End this worker if the process that started it is killed, which its pool would not."""
    started_by = os.getppid()

    def watch() -> None:
        # After a fork, the other workers keep open the pipe that `is_alive` goes by.
        while parent.is_alive() and os.getppid() == started_by:
            time.sleep(WAIT_SECONDS)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def _dask_has_cancelled() -> bool:
    """Dask marks a running task as cancelled, but leaves it to stop by itself."""
    with suppress(KeyError, ValueError):  # this is no Dask worker
        worker = sys.modules["distributed"].get_worker()
        return worker.state.tasks[worker.get_current_task()].state == "cancelled"
    return False

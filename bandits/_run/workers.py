"""Run batches of replicates on threads, on an executor or on a Dask cluster."""

import os
import queue
import sys
import tempfile
import threading
import uuid
import warnings
from collections.abc import Callable, Generator, Iterator
from concurrent import futures
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import cloudpickle

from .. import _checks
from .._engine import identity
from .experiment import Experiment, Report, Results
from .plain import PlainExperiment

Job = tuple[Experiment, range]


def cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def check(executor: Any) -> None:
    if not (isinstance(executor, futures.Executor | None) or hasattr(executor, "scatter")):
        wanted = "a concurrent.futures.Executor or a dask.distributed.Client"
        raise _checks.refusal("executor", executor, wanted)


def run(
    jobs: list[Job], workers: int, executor: Any, advance: Report, place: Callable[..., Any]
) -> Generator[tuple[Job, Results]]:
    """Yield each job with its results as it ends, and tell `advance` of rounds played.

    Jobs in this process write straight into the arrays that `place` gives them.
    """
    events: queue.SimpleQueue[Any] = queue.SimpleQueue()
    stop = threading.Event()

    def report(rounds: int) -> None:
        if stop.is_set():
            raise futures.CancelledError
        events.put(rounds)

    def work(job: Job, report: Report) -> Results:
        out = place(*job)
        whole = all(values.flags.c_contiguous for values in out.values())
        return job[0].run(job[1], report, out if whole else None)

    with ExitStack() as stack:
        here = []
        if executor is None and (address := os.environ.get("BANDITS_SCHEDULER")):
            executor = stack.enter_context(_connect(address))
        if executor is None:
            # Python gains nothing from threads, and in this one a debugger can follow it.
            here = [job for job in reversed(jobs) if isinstance(job[0], PlainExperiment)]
            jobs = [job for job in jobs if not isinstance(job[0], PlainExperiment)]
            executor = stack.enter_context(futures.ThreadPoolExecutor(workers))
        pending: dict[Any, Job] = {}
        if local := isinstance(executor, futures.ThreadPoolExecutor):
            for experiment in dict.fromkeys(experiment for experiment, _ in jobs):
                experiment.compile()  # here, where Ctrl-C can interrupt it
            submit: Any = partial(executor.submit, partial(work, report=report))
            stack.callback(lambda: [future.cancel() for future in pending])
            stack.callback(stop.set)
        else:
            submit = stack.enter_context(_remote(executor, pending))

        for job in jobs:
            pending[future := submit(job)] = job
            future.add_done_callback(events.put)
        while pending or here:
            if here and events.empty():
                yield (job := here.pop()), work(job, advance)
                continue
            try:
                event = events.get(timeout=0.2)  # Windows delivers Ctrl-C between waits
            except queue.Empty:
                continue
            if isinstance(event, int):
                advance(event)
            else:
                yield (job := pending.pop(event)), event.result()
                advance(0 if local else len(job[1]) * job[0].rounds)


def _connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise ValueError(
            f"BANDITS_SCHEDULER={address!r} needs Dask: install the `cluster` extra."
        ) from None
    return Client(address, set_as_default=False, timeout=10)


@contextmanager
def _remote(executor: Any, pending: dict[Any, Job]) -> Iterator[Callable[[Job], Any]]:
    """Yield a function that submits a job. If the run is cut short, stop the jobs.

    cloudpickle carries classes defined in a notebook, which a worker could not import.
    """
    dask = hasattr(executor, "scatter")
    submit = partial(executor.submit, pure=False) if dask else executor.submit
    stop = os.path.join(tempfile.gettempdir(), f"bandits-stop-{uuid.uuid4().hex}")
    shared: dict[tuple[int, ...], tuple[str, Any]] = {}

    def share(*things: Any) -> tuple[str, Any]:
        """Pickle things once, and put them where a worker fetches them once if we can."""
        key = tuple(map(id, things))
        if key not in shared:
            token, data = uuid.uuid4().hex, pickled(things)
            if dask:
                # A task, unlike scattered data, is made again if its worker dies.
                with warnings.catch_warnings():
                    warnings.filterwarnings("ignore", "Sending large graph")
                    data = submit(bytes, data)
            elif isinstance(executor, futures.ProcessPoolExecutor):
                Path(folder, token).write_bytes(data)
                data = Path(folder, token)
            shared[key] = token, data
        return shared[key]

    def send(job: Job) -> Any:
        e, batch = job
        shell = pickled(replace(e, policy=None, initial={}, environment=None))
        parcels = *share(e.policy, e.initial), *share(e.environment)
        return submit(_work, identity.CORE, stop, batch, shell, *parcels)

    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        try:
            yield send
        except BaseException:
            if dask:
                executor.cancel(list(pending))
            else:
                Path(stop).touch()  # it stays, since a queued job may start much later
                for future in pending:
                    future.cancel()
            raise


def pickled(things: Any) -> Any:
    try:
        return cloudpickle.dumps(things)
    except Exception as error:
        raise ValueError(
            f"{things!r:.100} cannot be pickled for a worker ({error}): keep files, locks "
            "and connections out of its fields and its methods."
        ) from None


@dataclass(frozen=True)
class _Parcel:
    token: str
    data: bytes | Path = field(compare=False)


@lru_cache(16)  # so that a table is read once
def _open(parcel: _Parcel) -> Any:
    data = parcel.data
    return cloudpickle.loads(data.read_bytes() if isinstance(data, Path) else data)


def _work(core: str, stop: str, batch: range, shell: bytes, *parcels: Any) -> Results:
    if core != identity.CORE:
        raise ValueError(
            "A worker has another version of decoupled-bandits than this process: "
            "install the same one everywhere and restart the workers."
        )

    def report(rounds: int) -> None:
        if os.path.exists(stop) or _dask_has_cancelled():
            raise futures.CancelledError

    policy, initial = _open(_Parcel(*parcels[:2]))
    (environment,) = _open(_Parcel(*parcels[2:]))
    parts = {"policy": policy, "initial": initial, "environment": environment}
    return replace(cloudpickle.loads(shell), **parts).run(batch, report)


def _dask_has_cancelled() -> bool:
    """Dask marks a running task as cancelled, but leaves it to stop by itself."""
    with suppress(KeyError, ValueError):  # this is no Dask worker
        worker = sys.modules["distributed"].get_worker()
        return worker.state.tasks[worker.get_current_task()].state == "cancelled"
    return False

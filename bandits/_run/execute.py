"""Fill the results of some experiments, from the cache or else by running them."""

import math
import os
import sys
import threading
from collections import defaultdict
from collections.abc import Iterator
from concurrent import futures
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np
from tqdm import tqdm

from .. import _checks
from .._engine.inherited import is_inside_setup
from . import workers
from .cache import Cache
from .experiment import Experiment, Report, Results
from .plain import Evidence, PlainExperiment
from .workers import Job

_BATCH_COST = 10**8  # about a tenth of a second
_BATCH_NUMBERS = 10**7  # in a batch's results, which may have to be copied
_EXPERIMENT_BYTES = 4000  # what its plan and its description take
_BAR: Any = {"unit": " rounds", "unit_scale": True, "delay": 1, "leave": False}


def execute(
    experiments: list[Experiment],
    replicates: int,
    threads: Any,
    executor: Any,
    folder: Any,
    progress: Any,
) -> Results:
    """Return each result as one array over (experiment, replicate, round[, arm])."""
    threads = _cores() if threads is None else _checks.whole("workers", threads)
    shown = _is_watched() if progress is None else bool(progress)
    refuse_too_large(experiments, replicates)
    with workers.connected(executor) as executor:
        cache = Cache(folder, partial(workers.machine, executor))
        table = _Table(list(map(cache.prepare, experiments)), replicates, cache)
        jobs = list(table.jobs())
        total = sum(map(_rounds, jobs))

        def finish(job: Job, found: Results) -> None:
            table.finish(job, found)
            bar.update(_rounds(job))

        with tqdm(total=total, disable=not shown, **_BAR) as bar:
            if isinstance(executor, futures.ThreadPoolExecutor | None):
                _run_on_threads(jobs, executor, threads, table, bar.update)
            else:
                workers.run(jobs, executor, finish)
    return table.results


def refuse_too_large(
    experiments: list[Experiment], replicates: int, points: int = 1
) -> None:
    """Refuse results that would not fit, with so many `points` like these experiments."""
    widest = max(experiments, key=lambda experiment: experiment.arms)
    each = 8 * replicates * _numbers(widest) + _EXPERIMENT_BYTES
    size = points * len(experiments) * each
    if size > _checks.MAX_BYTES:
        raise ValueError(
            f"The results would take {size / 1e9:,.1f} GB and the limit is 4 GB: "
            "ask for fewer points, replicates or checkpoints, or record less."
        )


class _Table:
    """The results of all the experiments. What has not been filled in is NaN."""

    def __init__(
        self, experiments: list[Experiment], replicates: int, cache: Cache
    ) -> None:
        self._rows = {experiment: n for n, experiment in enumerate(experiments)}
        self._replicates = replicates
        self._cache = cache
        self._evidence: dict[Experiment, Evidence] = defaultdict(Evidence)
        self._turn = threading.Lock()
        widest = max(experiments, key=lambda experiment: experiment.arms)
        shapes = {
            name: (len(experiments), replicates, *widest.shape(name))
            for name in widest.record
        }
        self.results = {name: np.full(shape, np.nan) for name, shape in shapes.items()}

    def jobs(self) -> Iterator[Job]:
        """Take what the cache has, and yield the rest."""
        for experiment in sorted(self._rows, key=_priority):
            missing = np.ones(self._replicates, dtype=bool)
            for batch, found in self._cache.read(experiment, self._replicates):
                self._store(experiment, batch, found)
                missing[batch] = False
            for batch in _batches(experiment, missing):
                yield experiment, batch

    def finish(self, job: Job, found: Results) -> None:
        """Take a job's results, from any thread."""
        experiment, batch = job
        with self._turn:
            if isinstance(experiment, PlainExperiment):
                experiment.check_together(batch, found, self._evidence[experiment])
            self._store(experiment, batch, found)
            self._cache.write(experiment, batch, found)

    def place(self, experiment: Experiment, batch: range) -> Results:
        """The part of the results that a batch fills."""
        parts = {}
        for name, values in self.results.items():
            part = values[self._rows[experiment], batch.start : batch.stop]
            is_per_arm = experiment.record[name]
            parts[name] = part[..., : experiment.arms] if is_per_arm else part
        return parts

    def _store(self, experiment: Experiment, batch: range, found: Results) -> None:
        for name, target in self.place(experiment, batch).items():
            if not np.may_share_memory(target, found[name]):  # or it was written in place
                target[...] = found[name]


def _run_on_threads(
    jobs: list[Job], executor: Any, threads: int, table: _Table, advance: Report
) -> None:
    errors: list[BaseException] = []  # the first one stops every thread

    def report(rounds: int) -> None:
        if errors:
            raise futures.CancelledError
        advance(rounds)

    def work(experiment: Experiment, batch: range) -> None:
        try:
            report(0)
            out = table.place(experiment, batch)
            can_fill = all(values.flags.c_contiguous for values in out.values())
            found = experiment.run(batch, report, out if can_fill else None)
            table.finish((experiment, batch), found)
        except BaseException as error:
            errors.append(error)

    def wait() -> None:
        while pending and not errors:
            with suppress(TimeoutError):
                pending[-1].result(workers.WAIT_SECONDS)
                pending.pop()

    known: dict[Any, Any] = {}
    for experiment in dict(jobs):
        experiment.compile(known)  # here, where Ctrl-C can interrupt it
    pending: list[futures.Future[None]] = []
    with futures.ThreadPoolExecutor(threads) as own_pool:
        try:
            for experiment, batch in jobs:
                is_plain = isinstance(experiment, PlainExperiment)
                if is_plain and experiment.first_world:
                    wait()  # a user's `setup` and a plain learner may use the same global
                # Python gains nothing from threads, and here a debugger can follow it.
                # A `setup` that simulates holds a lock for which other threads would wait.
                if executor is None and (is_plain or is_inside_setup()):
                    work(experiment, batch)
                else:
                    pending.append((executor or own_pool).submit(work, experiment, batch))
            wait()
        except BaseException as error:
            errors.append(error)
    if errors:
        raise errors[0]


def _rounds(job: Job) -> int:
    experiment, batch = job
    return len(batch) * experiment.rounds


def _cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def _priority(experiment: Experiment) -> tuple[bool, int]:
    """Compiled runs go first, since only they are kept if the whole is cut short.

    Then the longest go first, so that no worker is left with a long job at the end.
    """
    return isinstance(experiment, PlainExperiment), -experiment.cost


def _is_watched() -> bool:
    terminal = sys.stderr is not None and sys.stderr.isatty()
    wanted = os.environ.get("BANDITS_PROGRESS") != "0"
    return wanted and (terminal or "ipykernel" in sys.modules)


def _batches(experiment: Experiment, missing: np.ndarray) -> list[range]:
    """Split the missing replicates into runs of neighbours, each worth a worker's while."""
    size = _batch_size(experiment, missing.size)
    # Each stretch of missing replicates begins at one edge and stops at the next.
    edges = np.flatnonzero(np.diff(missing, prepend=False, append=False)).tolist()
    batches = []
    for first, stop in zip(edges[::2], edges[1::2]):
        for start in range(first, stop, size):
            batches.append(range(start, min(start + size, stop)))
    return batches


def _numbers(experiment: Experiment) -> int:
    """How many there are in one replicate's results."""
    return sum(math.prod(experiment.shape(name)) for name in experiment.record)


def _batch_size(experiment: Experiment, replicates: int) -> int:
    full = min(_BATCH_COST // experiment.cost, _BATCH_NUMBERS // _numbers(experiment))
    # Make at least four batches, unless each would be under a tenth of a full one.
    quarter = max(math.ceil(replicates / 4), full // 10)
    return max(1, min(full, quarter))

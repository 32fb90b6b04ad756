"""Fill the results of some experiments, from the cache or else by running them."""

import math
import os
import sys
from contextlib import closing
from typing import Any

import numpy as np
from tqdm import tqdm

from .. import _checks
from . import workers as _workers
from .cache import Cache
from .experiment import Experiment, Results

_BATCH_COST = 10**8  # about a tenth of a second
_BATCH_NUMBERS = 10**7  # in a batch's results, which may have to be copied


def execute(
    experiments: list[Experiment],
    replicates: int,
    workers: Any,
    executor: Any,
    folder: Any,
    progress: Any,
) -> Results:
    """Return each result as one array over (experiment, replicate, round[, arm])."""
    workers = _workers.cores() if workers is None else _checks.whole("workers", workers)
    _workers.check(executor)
    shown = _is_watched() if progress is None else bool(progress)
    cache = Cache(folder)
    experiments = [cache.prepare(experiment) for experiment in experiments]
    results = _allocate(experiments, replicates)
    row = {experiment: n for n, experiment in enumerate(experiments)}

    def place(e: Experiment, batch: range) -> Results:
        """The part of the results that a batch fills."""
        where = row[e], slice(batch.start, batch.stop), slice(None), slice(e.arms)
        return {name: values[where[: values.ndim]] for name, values in results.items()}

    def store(experiment: Experiment, batch: range, found: Results) -> None:
        for name, target in place(experiment, batch).items():
            if not np.may_share_memory(target, found[name]):
                target[...] = found[name]

    jobs = []
    # Longest first, so that no worker is left with a long job at the end.
    for experiment in sorted(experiments, key=lambda experiment: -experiment.cost):
        missing = np.ones(replicates, dtype=bool)
        for batch, found in cache.read(experiment, replicates):
            store(experiment, batch, found)
            missing[batch] = False
        jobs += [(experiment, batch) for batch in _batches(experiment, missing)]
    if not jobs:
        return results

    total = sum(len(batch) * experiment.rounds for experiment, batch in jobs)
    look: Any = {"unit": " rounds", "unit_scale": True, "delay": 1, "leave": False}
    with (
        tqdm(total=total, disable=not shown, **look) as bar,
        closing(_workers.run(jobs, workers, executor, bar.update, place)) as finished,
    ):
        for job, found in finished:
            store(*job, found)
            cache.write(*job, found)
    return results


def _is_watched() -> bool:
    terminal = sys.stderr is not None and sys.stderr.isatty()
    wanted = os.environ.get("BANDITS_PROGRESS") != "0"
    return wanted and (terminal or "ipykernel" in sys.modules)


def _allocate(experiments: list[Experiment], replicates: int) -> Results:
    widest = max(experiments, key=lambda experiment: experiment.arms)
    shapes = {n: (len(experiments), replicates, *widest.shape(n)) for n in widest.record}
    size = 8 * sum(map(math.prod, shapes.values()))
    if size > _checks.MAX_BYTES:
        raise ValueError(
            f"The results would take {size / 1e9:,.1f} GB and the limit is 4 GB: "
            "ask for fewer replicates or checkpoints, or record less."
        )
    return {name: np.full(shape, np.nan) for name, shape in shapes.items()}


def _batches(experiment: Experiment, missing: np.ndarray) -> list[range]:
    """Split the missing replicates into runs of neighbours, each worth a worker's while."""
    numbers = sum(math.prod(experiment.shape(name)) for name in experiment.record)
    worth = min(_BATCH_COST // experiment.cost, _BATCH_NUMBERS // numbers)
    share = max(math.ceil(missing.size / 4), worth // 10)  # a short run is not shared out
    size = min(max(worth, 1), 64, share)
    edges = np.flatnonzero(np.diff(missing, prepend=False, append=False)).tolist()
    return [
        range(start, min(start + size, stop))
        for first, stop in zip(edges[::2], edges[1::2])
        for start in range(first, stop, size)
    ]

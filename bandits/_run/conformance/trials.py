"""What the checks of policies and of environments have in common."""

import pickle
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ..._listing import Printed
from .. import plan
from ..experiment import TALLIED, Experiment, Results
from ..parcels import pickled
from ..plain import Evidence, PlainExperiment

REPLICATES = range(8)
MAX_CELLS = 5 * 10**7  # rounds times arms, in a long run
SOUND_KERNELS = (
    "Keep all that changes in the arrays that `setup` returns, and let `setup` depend only "
    "on its arguments and the fields. Draw only from `rng`, as with `bandits.uniform(rng)`."
)
_CLOSELY = 1000  # rounds that are recorded one by one
_WORKER = """
import pickle, sys
with open(sys.argv[1], "rb") as file:
    sys.path[:] = pickle.load(file)
    results = pickle.load(file)[0].run(range(1))
with open(sys.argv[1], "wb") as file:
    pickle.dump(results, file)
"""


def experiment(
    policy: Any,
    environment: Any,
    horizon: int,
    rounds: Any,
    seed: int,
    record: Any = TALLIED,
) -> Experiment:
    named = {type(policy).__name__: policy}
    point = plan.point(named, environment, horizon, rounds, seed)
    return plan.recording(point, record)[0].set_up(len(REPLICATES))


def verdict(name: str, arms: int, passed: list[str]) -> str:
    return Printed("\n- ".join([f"{name} passed, with {arms} arms:", *passed]))


def repeatable(
    name: str, advice: str, policy: Any, world: Any, horizon: int, seed: int, worker: bool
) -> tuple[Results, list[str]]:
    """Run the first rounds in several ways. Return their results, and what was checked."""
    rounds = range(1, min(horizon, _CLOSELY) + 1)
    close = experiment(policy, world, horizon, rounds, seed)
    runs = close.run(REPLICATES)
    if isinstance(close, PlainExperiment):
        close.check_together(REPLICATES, runs, Evidence())
    runs = {result: runs[result] for result in close.record}

    repeated = experiment(policy, world, horizon, rounds, seed).run(REPLICATES)
    if not all(np.array_equal(runs[result], repeated[result]) for result in runs):
        raise ValueError(f"{name} gave two results for one seed. {advice}")
    passed = ["the same seed gives the same bits"]

    sparse = experiment(policy, world, horizon, rounds[-1:], seed, record=())
    if not _ends_alike(sparse, runs):
        raise ValueError(
            f"{name}'s results change with the checkpoints, the records or the "
            f"threads. {advice}"
        )
    passed.append("checkpoints, records and threads change nothing")

    if worker:
        _check_elsewhere(name, close, runs)
        passed.append("a fresh worker process gives the same bits")
    return runs, passed


def _ends_alike(sparse: Experiment, runs: Results) -> bool:
    """Whether the replicates, run one by one on threads, end as `runs` do."""
    with ThreadPoolExecutor(2) as pool:
        singles = list(pool.map(lambda n: sparse.run(range(n, n + 1)), REPLICATES))
    return all(
        single[result][0, -1] == runs[result][n, -1]
        for n, single in enumerate(singles)
        for result in sparse.record
    )


def _check_elsewhere(name: str, close: Experiment, runs: Results) -> None:
    job = pickled(replace(close))  # without its machine code
    # Not a process pool: that would run the caller's script again, or inherit its memory.
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "job")
        path.write_bytes(pickle.dumps(sys.path) + job)
        command = [sys.executable, "-P", "-c", _WORKER, str(path)]
        process = subprocess.run(command, capture_output=True, errors="replace")
        if process.returncode:
            last_line = process.stderr.strip().rpartition("\n")[2]
            raise ValueError(
                f"{name} failed in a fresh worker process "
                f"({last_line or process.returncode}): define it, and all that it calls, "
                "in the notebook or in a module that a worker can import."
            )
        results = pickle.loads(path.read_bytes())
    if not all(np.array_equal(results[result], runs[result][:1]) for result in runs):
        raise ValueError(
            f"{name} gave other results in a fresh worker process. It reads something "
            "that is set only in this one, such as a module's variable: make that a field."
        )

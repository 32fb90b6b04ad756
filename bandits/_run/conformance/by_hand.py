"""Step a compiled policy's live learner, and hold it to the simulator's results."""

import tempfile
from pathlib import Path

import numpy as np

from ..._engine.numerics import Floats
from ..copying import mould
from ..experiment import Results
from ..learner import Learner, load_learner
from .trials import SOUND_KERNELS

_ROUNDS = 200
_RESULTS = ("played", "queried", "p", "q")


def check_live(learner: Learner, rewards: Floats, runs: Results) -> list[str]:
    """Play `rewards` as replicate 0 of `runs` did, saving halfway. Say what was checked."""
    name = type(learner.policy).__name__
    rounds = min(len(rewards), _ROUNDS)
    steps = [_step(learner, rewards) for _ in range(rounds // 2)]
    twins = [_saved_and_loaded(learner), mould(learner).cast()]
    while len(steps) < rounds:
        steps.append(_step(learner, rewards))
        if not all(np.array_equal(steps[-1], _step(twin, rewards)) for twin in twins):
            raise ValueError(
                f"{name} does not resume exactly from a save or a pickle. {SOUND_KERNELS}"
            )

    plays, queries, p, q = np.stack(steps, axis=1)
    live = [plays.cumsum(0), queries.cumsum(0), p, q]
    simulated = [runs[result][0, :rounds] for result in _RESULTS]
    # The two are compiled apart, so their last digits may differ.
    if not np.allclose(live, simulated, rtol=1e-6, atol=1e-12):
        raise ValueError(
            f"{name} behaves differently as a live learner and in `simulate`. {SOUND_KERNELS}"
        )
    return [
        "the live learner agrees with the simulator",
        "a saved or pickled learner resumes exactly",
    ]


def _saved_and_loaded(learner: Learner) -> Learner:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "saved")
        learner.save(path)
        return load_learner(path, learner.policy)


def _step(learner: Learner, rewards: Floats) -> Floats:
    """Play a round. Return each arm's plays and queries in it, p and q."""
    p, q = learner.p, learner.q
    row = rewards[learner.round - 1]
    play, query = learner.choose()
    queried = np.atleast_1d(query)
    if learner.policy.observe_played:
        learner.observe(queried, row[queried], played=play, played_reward=row[play])
    else:
        learner.observe(queried, row[queried])
    plays = np.bincount([play], minlength=p.size)
    queries = np.bincount(queried, minlength=p.size)
    return np.array([plays, queries, p, q])

"""Hold a new policy or environment to the promises that the library makes."""

import copy
import pickle
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from .. import _checks
from .._engine.numerics import Floats, kernel
from .._listing import Printed
from ..environments import Environment, Table
from ..policies import Policy, Uniform
from . import plan
from .experiment import TALLIED, Experiment, Results
from .learner import Learner, load_learner
from .plain import Plain
from .workers import pickled

_CLOSELY = 1000  # rounds that are recorded one by one
_LIVE = 200  # rounds that are stepped by hand
_REPLICATES = range(8)
_KEEP_STATE = (
    "Keep all that changes in the arrays that `setup` returns, and let `setup` depend only "
    "on its arguments and the fields. Draw only from `rng`, as with `bandits.uniform(rng)`."
)
_KEEP_PLAIN = (
    "Keep all that changes in the learner that `start` returns. Draw only from a generator "
    "of its own, such as `np.random.default_rng(seed)`."
)
_WORKER = """
import pickle, sys
with open(sys.argv[1], "rb") as file:
    sys.path[:] = pickle.load(file)
    results = pickle.load(file).run(range(1))
with open(sys.argv[1], "wb") as file:
    pickle.dump(results, file)
"""


def check_policy(
    policy: Plain,
    arms: int = 5,
    horizon: int = 100_000,
    seed: int = 0,
    *,
    worker: bool = True,
) -> str:
    """Check that a policy keeps the library's promises, and say what was checked.

    It does not judge regret: a policy that learns nothing can pass. Nothing is read from
    the results cache or written to it.

    Args:
        policy: A policy, compiled or in plain Python, with its parameters.
        arms: The number of arms to try, up to 1,000.
        horizon: The length of the long runs. Times `arms`, it may be up to 5·10⁷.
        seed: Decides the rewards and the policy's draws.
        worker: Whether to run it in a fresh process too.

    Raises:
        ValueError: At the first broken promise, saying what to change.

    Example:
        >>> from bandits import policies
        >>> check_policy(policies.DecoupledTsallisINF(), worker=False)
        DecoupledTsallisINF passed, with 5 arms:
        - p and q are valid for 100,000 rounds of 5 kinds of rewards
        - the same seed gives the same bits
        - checkpoints, records and threads change nothing
        - queries follow q
        - the live learner agrees with the simulator
        - a saved or pickled learner resumes exactly
    """
    k = _checks.whole("arms", arms, 2, 1000)
    T = _checks.whole("horizon", horizon, 2, 5 * 10**7 // k)
    seed, worker = _checks.seed(seed), _checks.flag("worker", worker)
    name = type(policy).__name__
    pickled(policy)

    # The last arm is the best, so that a learner's q is far from uniform.
    noisy = np.random.default_rng(seed).random((T, k)) * np.linspace(0.2, 1, k)
    last = np.arange(k) == k - 1
    kinds = {
        "noisy rewards": noisy,
        "rewards that are all 0": 0.0,
        "rewards that are all 1": 1.0,
        "one arm that pays 1 and others that pay 0": last,
        "a best arm that turns worst halfway": last ^ (np.arange(T)[:, None] >= T // 2),
    }
    for kind, rewards in kinds.items():
        table = Table(np.broadcast_to(rewards, (T, k)))
        long = _experiment(policy, table, T, np.geomspace(1, T, 200).round(), seed)
        long.compile()
        try:
            _distributions(policy, long.run(range(1)))
        except ValueError as error:
            raise ValueError(f"With {kind}: {error}") from error.__cause__

    advice = _KEEP_STATE if isinstance(policy, Policy) else _KEEP_PLAIN
    runs, passed = _repeatable(name, advice, policy, Table(noisy), T, seed, worker)
    passed.insert(0, f"p and q are valid for {T:,} rounds of {len(kinds)} kinds of rewards")
    _distributions(policy, runs)
    for law, events in ("p", "played"), ("q", "queried"):
        if not _follows(np.diff(runs[events], axis=1, prepend=0), runs[law]):
            raise ValueError(
                f"{name}'s arms are not {events} as often as {law} says: make {law} the law "
                "of its draw. A wrong p misstates the regret, and a wrong q the estimates."
            )
    if isinstance(policy, Policy):
        passed += [
            "it is coupled, and q = p" if policy.coupled else "queries follow q",
            "the live learner agrees with the simulator",
            _live(policy.start(k, T, seed), noisy, runs),
        ]
    else:
        passed.append("plays follow p and queries follow q, where it has them")
    return Printed("\n- ".join([f"{name} passed, with {k} arms:", *passed]))


def check_environment(
    environment: Environment, horizon: int = 100_000, seed: int = 0, *, worker: bool = True
) -> str:
    """Check that an environment keeps the library's promises, and say what was checked.

    Above all, its rewards must average to its means, from which pseudo-regret is computed.
    A clipped Gaussian, for one, does not average to its centre. That check is statistical,
    under uniform play: with five arms and the default horizon it finds errors from 0.01.
    The arguments are as for `check_policy`.

    Raises:
        ValueError: At the first broken promise, saying what to change.
    """
    name, worker = type(environment).__name__, _checks.flag("worker", worker)
    every = range(1, _checks.whole("horizon", horizon, 2, 10**7) + 1)
    paid = _experiment(Uniform(), environment, horizon, every, seed, ["played"])
    k, T = paid.arms, _checks.whole("horizon", horizon, 2, 5 * 10**7 // paid.arms)
    pickled(environment)
    _, passed = _repeatable(name, _KEEP_STATE, Uniform(), environment, T, seed, worker)

    # Uniform play ignores rewards, so a twin that pays the means meets the same rounds.
    twin, kind = copy.copy(environment), {"reward": staticmethod(_the_mean)}
    _checks.assign(twin, __class__=type(name, (type(environment),), kind))
    rounds = []
    for n in _REPLICATES:
        runs = [e.run(range(n, n + 1)) for e in (paid, replace(paid, environment=twin))]
        arm = np.diff(runs[0]["played"][0], axis=0, prepend=0).argmax(1)
        rounds.append([arm, *(np.diff(run["reward"][0], prepend=0) for run in runs)])
    arm, rewards, means = np.hstack(rounds)
    groups = [(f"on arm {j}", arm == j) for j in range(k)] + [
        (f"where the mean is near {m / 10}", np.round(10 * means) == m) for m in range(11)
    ]
    for where, chosen in groups:
        if _strays(rewards[chosen], means[chosen]):
            raise ValueError(
                f"{name}'s rewards average {rewards[chosen].mean():.4f} {where}, but "
                f"`fill_means` says {means[chosen].mean():.4f}, so pseudo-regret would be "
                "wrong: give the mean of what `reward` returns, after any clipping."
            )
    passed += [
        f"means, rewards and observations stay in [0, 1] for {T:,} rounds",
        "rewards average to their means",
    ]
    return Printed("\n- ".join([f"{name} passed, with {k} arms:", *passed]))


@kernel
def _the_mean(s: Any, t: int, arm: int, mean: float, u: float) -> float:
    return mean


def _experiment(
    policy: Any, environment: Any, T: int, rounds: Any, seed: int, record: Any = TALLIED
) -> Experiment:
    named = {type(policy).__name__: policy}
    return plan.recording(plan.point(named, environment, T, rounds, seed), record)[0]


def _strays(draws: Floats, means: Floats, axis: Any = None) -> Any:
    """Whether draws in [0, 1] miss their means, by Bernstein's inequality."""
    level = 28  # a false alarm has a chance of about 10⁻¹²
    variance = np.abs(means * (1 - means)).sum(axis)
    return np.abs((draws - means).sum(axis)) > np.sqrt(2 * level * variance) + 2 / 3 * level


def _follows(counts: Floats, law: Floats) -> bool:
    """Whether each round's draws fit its law, taken arm by arm and then rank by rank."""
    shares = counts / counts[0, 0].sum()  # a round's draws may depend on one another
    order = law.argsort(kind="stable")
    ranked = [np.take_along_axis(x, order, -1) for x in (shares, law)]
    strays = _strays(shares, law, (0, 1)) | _strays(ranked[0], ranked[1], (0, 1))
    return not (strays.any() or counts[law == 0].any())


def _distributions(policy: Any, runs: Results) -> None:
    # The loop checks a user's p and q in every round, but trusts the library's own.
    name = type(policy).__name__
    for which in "pq":
        if not (runs[which].min() >= 0 and np.abs(runs[which].sum(-1) - 1).max() <= 1e-9):
            raise ValueError(
                f"{name}.distributions gave a {which} that is not a distribution: fill it "
                "with finite, non-negative numbers that sum to 1."
            )
    coupled = isinstance(policy, Policy) and policy.coupled
    if coupled and not np.allclose(runs["p"], runs["q"], rtol=1e-9, atol=0):
        raise ValueError(
            f"{name} is coupled, so it observes the arm it plays, but its q is not p: end "
            "`distributions` with `q[:] = p`, or set `coupled = False`."
        )


def _repeatable(
    name: str, advice: str, policy: Any, world: Any, T: int, seed: int, worker: bool
) -> tuple[Results, list[str]]:
    """Run the first rounds in several ways. Return their results, and what was checked."""
    rounds = range(1, min(T, _CLOSELY) + 1)
    close, again = (_experiment(policy, world, T, rounds, seed) for _ in range(2))
    runs, repeated = close.run(_REPLICATES), again.run(_REPLICATES)
    if not all(np.array_equal(runs[result], repeated[result]) for result in runs):
        raise ValueError(f"{name} gave two results for one seed. {advice}")
    sparse = _experiment(policy, world, T, rounds[-1:], seed, ())
    with ThreadPoolExecutor(2) as pool:
        singles = pool.map(lambda n: sparse.run(range(n, n + 1)), _REPLICATES)
        for n, single in enumerate(singles):
            if any(single[result][0, 0] != runs[result][n, -1] for result in single):
                raise ValueError(
                    f"{name}'s results change with the checkpoints, the records or the "
                    f"threads. {advice} An environment's `reward` must not change `s`."
                )
    passed = [
        "the same seed gives the same bits",
        "checkpoints, records and threads change nothing",
    ]
    return runs, [*passed, _elsewhere(name, close, runs)] if worker else passed


def _elsewhere(name: str, experiment: Experiment, runs: Results) -> str:
    # Not a process pool: that would run the caller's script again, or inherit its memory.
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "job")
        path.write_bytes(pickle.dumps(sys.path) + pickled(replace(experiment)))
        command = [sys.executable, "-P", "-c", _WORKER, str(path)]
        process = subprocess.run(command, capture_output=True, errors="replace")
        if process.returncode:
            cause = process.stderr.strip().rpartition("\n")[2] or process.returncode
            raise ValueError(
                f"{name} failed in a fresh worker process ({cause}): define it, and all "
                "that it calls, in the notebook or in a module that a worker can import."
            )
        results = pickle.loads(path.read_bytes())
    if not all(np.array_equal(results[result], runs[result][:1]) for result in runs):
        raise ValueError(
            f"{name} gave other results in a fresh worker process. It reads something "
            "that is set only in this one, such as a module's variable: make that a field."
        )
    return "a fresh worker process gives the same bits"


def _step(learner: Learner, rewards: Floats) -> Floats:
    """Play a round. Return each arm's plays and queries in it, p and q."""
    p, q, row = learner.p, learner.q, rewards[learner.round - 1]
    play, query = learner.choose()
    queried = np.atleast_1d(query)
    also: Any = {"played": play, "played_reward": row[play]}
    learner.observe(queried, row[queried], **also if learner.policy.observe_played else {})
    return np.array([*(np.bincount(x, minlength=p.size) for x in ([play], queried)), p, q])


def _live(learner: Learner, rewards: Floats, runs: Results) -> str:
    name, rounds = type(learner.policy).__name__, min(len(rewards), _LIVE)
    steps = [_step(learner, rewards) for _ in range(rounds // 2)]
    with tempfile.TemporaryDirectory() as folder:
        learner.save(path := Path(folder, "saved"))
        twins = [load_learner(path, learner.policy), pickle.loads(pickled(learner))]
    while len(steps) < rounds:
        steps.append(_step(learner, rewards))
        if not all(np.array_equal(steps[-1], _step(twin, rewards)) for twin in twins):
            raise ValueError(
                f"{name} does not resume exactly from a save or a pickle. Leave nothing "
                f"in `queried`, `seen` or `rewards` for a later round. {_KEEP_STATE}"
            )
    live = np.stack(steps, axis=1)
    live[:2] = live[:2].cumsum(1)
    simulated = [runs[result][0, :rounds] for result in ("played", "queried", "p", "q")]
    # The two are compiled apart, so their last digits may differ.
    if not np.allclose(live, simulated, rtol=1e-6, atol=1e-12):
        raise ValueError(
            f"{name} behaves differently as a live learner and in `simulate`. {_KEEP_STATE}"
        )
    return "a saved or pickled learner resumes exactly"

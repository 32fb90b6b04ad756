"""`simulate` and `sweep`: plan the experiments, execute them, and label the results."""

import itertools
import json
import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, Literal

import xarray as xr

from .. import _checks, _files
from .._engine.identity import describe
from .._engine.steadiness import refuse_unsteady
from ..environments import Environment
from . import plan
from .execute import execute, refuse_too_large
from .experiment import TALLIED, Experiment
from .plain import Plain
from .results import dataset

Policies = Plain | Sequence[Plain] | Mapping[str, Plain]


def simulate(
    policies: Policies,
    environment: Environment,
    horizon: int | None = None,
    replicates: int = 32,
    seed: int = 0,
    *,
    checkpoints: Iterable[int] | None = None,
    record: str | Iterable[str] = (),
    workers: int | None = None,
    executor: Any = None,
    cache: _files.PathLike | Literal[False] | None = None,
    progress: bool | None = None,
) -> xr.Dataset:
    """Run each policy in the environment, `replicates` times.

    All policies meet the same rewards. On one kind of CPU the results are the same bits
    whatever the checkpoints, records, workers, executor or cache, and more replicates
    keep the earlier ones. A policy tuned to its horizon needs one run for each T to show
    regret against T: use `sweep`.

    A policy may be any object whose ``start(arms, horizon, seed)`` returns a learner with
    ``choose()`` and ``observe(query, reward)``, like a `Learner`. Each replicate starts a
    copy of it with a seed of its own. If the learner has a ``p`` after `choose`, that is
    its law of play; otherwise p stands on the arm played, and likewise q. Such a policy
    is never cached, and without an `executor` it runs in the calling thread. It is
    refused if a class attribute or a global carries what it learnt into the next
    replicate, or if two replicates draw from a generator in the same state.

    Args:
        policies: A mapping from labels to policies; or one policy, or a list of them.
        environment: Where rewards come from.
        horizon: The number of rounds, up to 10¹². A `Table` defaults to its length.
        replicates: Independent runs of each policy.
        seed: Decides everything random.
        checkpoints: The rounds to report. By default, ten a decade and the horizon.
        record: What to return besides ``reward`` and ``pseudo_regret``: any of
            ``"regret"``, ``"dynamic_regret"``, ``"half_norm"``, ``"switches"``,
            ``"played"``, ``"queried"``, ``"p"``, ``"q"``, ``"seconds"`` and names of your
            own. Where the best arm can change, ``dynamic_regret`` comes unasked.
        workers: Threads to use; by default one a core.
        executor: A `concurrent.futures.Executor` or a `dask.distributed.Client` to use
            instead. By default, the Dask scheduler at ``$BANDITS_SCHEDULER``, if set.
        cache: A folder that keeps finished replicates; by default ``$BANDITS_CACHE``.
            False keeps none.
        progress: Whether a long run shows a bar. By default it does in a terminal and in
            Jupyter, unless ``$BANDITS_PROGRESS`` is 0.

    Returns:
        A Dataset over (policy, replicate, round). Its attributes describe the run.

        - ``reward``: the sum of the played arms' rewards.
        - ``pseudo_regret``: the best fixed arm's summed means, less Σ⟨p, means⟩. It is
          negative for a learner that follows a changing best arm well. The played arm's
          mean takes the place of ⟨p, means⟩ if the play may lean on the last one, as a
          sticky or a plain learner's may, and the world or the query can react to it.
        - ``regret``: the best fixed arm's summed rewards, less ``reward``.
        - ``dynamic_regret``: Σ (the round's best mean − ⟨p, means⟩).
        - ``half_norm``: the mean of (Σ√p)² over the rounds so far.
        - ``switches``: how often so far the arm played has differed from the one before.
        - ``played``, ``queried``: counts so far, with a further dimension ``arm``.
        - ``p``, ``q``: the distributions used in that round, by ``arm``.
        - ``seconds``: the thread's CPU time so far, with the environment's and without
          compiling. It differs from run to run, so nothing is cached with it.
        - Any other name: that attribute of a plain learner, or that entry of your own
          policy's `setup`, as the round ends. It is one number, or one an arm, and NaN
          for the other policies.

    Example:
        >>> from bandits import environments, policies
        >>> arms = environments.Bernoulli([0.75, 0.25])
        >>> runs = simulate({"blind": policies.Uniform()}, arms, horizon=100)
        >>> float(runs.pseudo_regret.sel(policy="blind", round=100).mean())
        25.0
    """
    planned = iter([plan.point(policies, environment, horizon, checkpoints, seed)])
    record = plan.record_names(record)
    replicates = _checks.whole("replicates", replicates)
    (point,) = _set_up(planned, 1, record, replicates)
    (about,) = _about([point])
    runs = _run({}, [point], record, replicates, workers, executor, cache, progress)
    return runs.assign_attrs(
        horizon=about["horizon"],
        policies=json.dumps(about["policies"]),
        environment=json.dumps(about["environment"]),
    )


def sweep(
    policies: Policies | Callable[..., Policies],
    environment: Environment | Callable[..., Environment],
    over: Mapping[str, Iterable[Any]],
    horizon: int | Callable[..., int] | None = None,
    replicates: int = 32,
    seed: int = 0,
    *,
    checkpoints: Iterable[int] | None = None,
    record: str | Iterable[str] = (),
    workers: int | None = None,
    executor: Any = None,
    cache: _files.PathLike | Literal[False] | None = None,
    progress: bool | None = None,
) -> xr.Dataset:
    """Run `simulate` at every point of a grid, as one pool of work.

    All the points are made before any is run, so give each its own objects and files.
    Every point uses the same seed, so replicate n is correlated across the grid: resample
    whole replicates, as `bandits.stats.bootstrap` does.

    Args:
        policies: As for `simulate`, or a function that returns them. A function, or a
            class, is given the grid's values for those arguments that it names.
        environment: An environment, or such a function. Points that give it the same
            arguments share one call.
        over: Each dimension's name and values. One named ``horizon`` is the horizon.
        horizon: Otherwise the horizon, or such a function.
        checkpoints: The rounds to report. By default only the horizon is reported, and
            the result has no ``round`` dimension.

    The other arguments are those of `simulate`.

    Returns:
        A Dataset over the grid's dimensions, policy and replicate. Where a point has
        fewer arms than another, its results by ``arm`` end in NaN.

    Example:
        >>> from bandits import environments, policies
        >>> grid = {"arms": [2, 4], "gap": [0.5], "horizon": [100, 1000]}
        >>> runs = sweep(policies.Uniform(), environments.GoodSet, grid)
        >>> runs.pseudo_regret.mean("replicate").squeeze().values
        array([[ 25. , 250. ],
               [ 37.5, 375. ]])
    """
    axes = plan.grid(over, policies, environment, horizon)
    planned = plan.points(axes, policies, environment, horizon, checkpoints, seed)
    record = plan.record_names(record)
    replicates = _checks.whole("replicates", replicates)
    points = _set_up(planned, math.prod(map(len, axes.values())), record, replicates)
    about = json.dumps(_about(points))
    runs = _run(axes, points, record, replicates, workers, executor, cache, progress)
    runs = runs.assign_attrs(points=about)
    return runs.isel(round=0, drop=True) if checkpoints is None else runs


def _set_up(
    planned: Iterator[list[Experiment]], count: int, record: list[Any], replicates: int
) -> list[list[Experiment]]:
    """Call each point's `setup`s before the next point is made, which may alter a file."""
    first = next(planned)  # which tells whether the others are worth planning
    tallied = [name for name in record if name in TALLIED]
    refuse_too_large(plan.recording(first, tallied), replicates, count)
    points = itertools.chain([first], planned)
    return [[experiment.set_up(replicates) for experiment in point] for point in points]


def _about(points: list[list[Experiment]]) -> list[dict[str, Any]]:
    # Each environment is described once, since that takes a large table's checksum.
    worlds = {id(point[0].environment): point[0].environment for point in points}
    described = {place: describe(world) for place, world in worlds.items()}
    return [
        {
            "horizon": point[0].horizon,
            "policies": {each.label: describe(each.policy) for each in point},
            "environment": described[id(point[0].environment)],
        }
        for point in points
    ]


def _run(
    axes: plan.Grid,
    points: list[list[Experiment]],
    record: Any,
    replicates: int,
    workers: Any,
    executor: Any,
    cache: Any,
    progress: Any,
) -> xr.Dataset:
    for point in points:
        refuse_unsteady(point, replicates)
    experiments = [experiment for point in points for experiment in point]
    experiments = plan.recording(experiments, record, axes)
    results = execute(experiments, replicates, workers, executor, cache, progress)
    labels = [experiment.label for experiment in points[0]]
    return dataset(results, experiments, {**axes, "policy": labels})

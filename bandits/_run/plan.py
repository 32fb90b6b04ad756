"""Turn the arguments of `simulate` and `sweep` into experiments, or refuse them."""

import inspect
import itertools
import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from .. import _checks
from .._engine import state
from ..environments import Environment, Table
from ..policies import Policy
from .experiment import SECONDS, TALLIED, Experiment
from .plain import PlainExperiment

Grid = dict[str, list[Any]]
_DIMENSIONS = ("policy", "replicate", "round", "arm", "arm_name")


def point(
    policies: Any, environment: Any, horizon: Any, checkpoints: Any, seed: Any
) -> list[Experiment]:
    """One experiment for each policy. `recording` then says what they record."""
    if not isinstance(environment, Environment):
        raise ValueError(
            f"environment is a {type(environment).__name__}: give an environment, such as "
            "environments.Bernoulli(means) or environments.Table(rewards)."
        )
    k = _checks.arms(getattr(environment, "arms", None))
    T, seed = _horizon(horizon, environment), _checks.seed(seed)
    if checkpoints is None:
        rounds = [round(10 ** (n / 10)) for n in range(math.ceil(10 * math.log10(T)))] + [T]
    else:
        rounds = _listed("checkpoints", checkpoints)
    rounds = [_checks.whole("checkpoints", t, 1, T) for t in rounds]
    state.for_environment(environment, T, seed, 0)
    shared: Any = environment, T, np.unique(np.array(rounds, np.int64)), {}, seed
    return [
        Experiment(label, policy, state.checked(policy, policy.setup(k, T)), *shared)
        if isinstance(policy, Policy)
        else PlainExperiment(label, policy, {}, *shared)
        for label, policy in _labelled(policies).items()
    ]


def grid(over: Any, policies: Any, environment: Any, horizon: Any) -> Grid:
    if not isinstance(over, Mapping):
        raise _checks.refusal("over", over, "a dict of names and values")
    axes = {name: _listed(f"over[{name!r}]", values) for name, values in over.items()}
    used = {name for x in (policies, environment, horizon) for name in _arguments(x, axes)}
    for name, values in axes.items():
        if name in _DIMENSIONS + TALLIED:
            raise ValueError(f"over has {name!r}, which the results use: rename it.")
        if name not in {"horizon", *used}:
            raise ValueError(
                f"over has {name!r}, which nothing uses: make policies, environment or "
                "horizon a function with an argument of that name."
            )
        if not all(map(np.isscalar, values)) or len(set(values)) < len(values):
            raise ValueError(f"over[{name!r}]={values}: give distinct numbers or strings.")
    if "horizon" in axes:
        if horizon is not None:
            raise ValueError(f"horizon={horizon!r} is also in `over`: leave one out.")
        axes["horizon"] = [_checks.horizon(T) for T in axes["horizon"]]
    return axes


def points(
    axes: Grid, policies: Any, environment: Any, horizon: Any, checkpoints: Any, seed: Any
) -> Iterator[list[Experiment]]:
    """Each `point` of a grid. Without `checkpoints`, only the horizon is reported."""
    rounds = None if checkpoints is None else _listed("checkpoints", checkpoints)
    worlds: dict[Any, Any] = {}  # built once, so that a large table is sent once
    expected = None
    for values in itertools.product(*axes.values()):
        here = dict(zip(axes, values))
        key = tuple(_arguments(environment, here).items())
        if key not in worlds:
            worlds[key] = _at(environment, here)
        T = _horizon(here.get("horizon", _at(horizon, here)), worlds[key])
        experiments = point(_at(policies, here), worlds[key], T, rounds or [T], seed)
        labels = [experiment.label for experiment in experiments]
        if labels != (expected := expected or labels):
            raise ValueError(
                f"policies has the labels {labels} at {here}, but {expected} elsewhere: "
                "use the same labels at every point."
            )
        yield experiments


def recording(
    experiments: list[Experiment], record: Any, dimensions: Iterable[str] = ()
) -> list[Experiment]:
    """The experiments, set to return what `record` names."""
    several = isinstance(record or (), Iterable) and not isinstance(record, str)
    asked = list(record or ()) if several else [record]
    names = [name for name in TALLIED if name in state.ALWAYS or name in asked]
    per_arm = {name: name in state.PER_ARM for name in names}
    for name in (name for name in asked if name not in TALLIED):
        if not isinstance(name, str) or name in (*_DIMENSIONS, *dimensions):
            raise ValueError(f"record has {name!r}: give a name that no dimension has.")
        per_arm[name] = name != SECONDS and _is_per_arm(name, experiments)
    return [replace(experiment, record=per_arm) for experiment in experiments]


def _is_per_arm(name: str, experiments: list[Experiment]) -> bool:
    """Whether a quantity of the user's own has one number an arm, or one in all."""
    found = [(getattr(e.own(), name, None), e.arms) for e in experiments]
    arrays = [(np.squeeze(value), arms) for value, arms in found if value is not None]
    if not arrays:
        raise ValueError(
            f"record has {name!r}: choose from {', '.join(state.OPTIONAL)}, {SECONDS}, an "
            "attribute of your own learner, or an entry of your own policy's `setup`."
        )
    per_arm = arrays[0][0].ndim > 0
    if any(x.dtype.kind not in "biuf" or x.shape != (k,) * per_arm for x, k in arrays):
        raise ValueError(
            f"record has {name!r}: make it one number in every policy that has it, or one "
            "number an arm in every one."
        )
    return per_arm


def _listed(name: str, values: Any) -> list[Any]:
    if isinstance(values, str) or not isinstance(values, Iterable):
        raise _checks.refusal(name, values, "a list")
    items = list(itertools.islice(values, 10**7 + 1))
    if not 0 < len(items) <= 10**7:
        raise ValueError(f"{name} is empty or too long: give 1 to 10,000,000 values.")
    return [item.item() if isinstance(item, np.generic) else item for item in items]


def _is_policy(thing: Any) -> bool:
    return callable(getattr(thing, "start", None)) and not isinstance(thing, type)


def _arguments(maker: Any, here: Mapping[str, Any]) -> dict[str, Any]:
    """The part of a point that `maker` asks for."""
    if _is_policy(maker) or not callable(maker):
        return {}
    wanted = inspect.signature(maker).parameters
    if any(p.kind is p.VAR_KEYWORD for p in wanted.values()):
        return dict(here)
    for name, p in wanted.items():
        if name not in here and p.default is p.empty and p.kind is not p.VAR_POSITIONAL:
            raise ValueError(
                f"{maker!r} needs {name!r}: add it to `over`, which has {list(here)}."
            )
    return {name: value for name, value in here.items() if name in wanted}


def _at(maker: Any, here: Mapping[str, Any]) -> Any:
    made = _is_policy(maker) or not callable(maker)
    return maker if made else maker(**_arguments(maker, here))


def _horizon(horizon: Any, environment: Any) -> int:
    if horizon is None and isinstance(environment, Table):
        return len(environment.rewards)
    return _checks.horizon(horizon)


def _labelled(policies: Any) -> dict[str, Any]:
    if isinstance(policies, Mapping):
        pairs = list(policies.items())
    else:
        listed = policies if isinstance(policies, (list, tuple)) else [policies]
        pairs = [(type(policy).__name__, policy) for policy in listed]
    if not pairs or not all(_is_policy(policy) for _, policy in pairs):
        raise ValueError(
            f"policies={policies!r} is not allowed: give policies with their brackets, as "
            "in {'Exp3': policies.Exp3()}, or objects with `start(arms, horizon, seed)`."
        )
    named = {str(label): policy for label, policy in pairs}
    if len(named) < len(pairs):
        raise ValueError(f"policies={policies!r} repeats a name: give distinct labels.")
    return named

"""Turn the arguments of `simulate` and `sweep` into experiments, or refuse them."""

import inspect
import itertools
import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from .. import _checks, environments
from .._engine import identity, keys, seeds, state, steadiness
from .._engine.origin import is_editable
from .._engine.overrides import is_overridden
from ..environments import Environment, Table
from ..policies import Policy, _idle_options
from .experiment import SECONDS, TALLIED, Experiment
from .plain import PlainExperiment, refuse_misread

Grid = dict[str, list[Any]]
_DIMENSIONS = ("policy", "replicate", "round", "arm", "arm_name")
_LONGEST_LIST = 10**7
_ONE_BEST_ARM = (
    environments.AMSTheorem6,
    environments.Bernoulli,
    environments.Beta,
    environments.GoodSet,
    environments.Minimax,
    environments.StochasticallyConstrained,
)


def point(
    policies: Any, environment: Any, horizon: Any, checkpoints: Any, seed: Any
) -> list[Experiment]:
    """One experiment for each policy. `recording` then says what they record."""
    if not isinstance(environment, Environment):
        raise ValueError(
            f"environment is a {type(environment).__name__}: give an environment, such as "
            "environments.Bernoulli(means) or environments.Table(rewards)."
        )
    arms = _checks.arms(getattr(environment, "arms", None))
    horizon = _horizon(horizon, environment)
    seed = _checks.seed(seed)
    rounds = _checkpoints(checkpoints, horizon)
    world = steadiness.first_world(environment, horizon, seed)
    worlds_kernels = steadiness.kernels(environment)

    experiments = []
    for label, policy in _labelled(policies).items():
        kind: type[Experiment] = PlainExperiment
        initial = {}
        if isinstance(policy, Policy):
            kind = Experiment
            initial = _initial(policy, arms, horizon)
        else:
            refuse_misread(policy)
        planned = world, (steadiness.kernels(policy), worlds_kernels)
        experiments.append(
            kind(label, policy, initial, environment, horizon, rounds, {}, seed, *planned)
        )
    return experiments


def _initial(policy: Policy, arms: int, horizon: int) -> dict[str, Any]:
    """A compiled policy's first state. All that could not run is refused here."""
    if is_overridden(policy, "start"):
        raise ValueError(
            f"{type(policy).__name__} overrides `start`, but `simulate` runs a Policy's "
            "kernels and never calls it: override `setup` or a kernel, or write a plain "
            "class that is not a Policy."
        )
    initial = policy._initial(arms, horizon)
    policy._bind(initial, arms, horizon)
    _idle_options.refuse(policy, arms, horizon)
    return initial


def _checkpoints(checkpoints: Any, horizon: int) -> np.ndarray:
    """The rounds to report, in order. By default, ten a decade and the horizon."""
    if checkpoints is None:
        count = math.ceil(10 * math.log10(horizon))
        checkpoints = [round(10 ** (n / 10)) for n in range(count)] + [horizon]
    listed = _listed("checkpoints", checkpoints)
    rounds = [_checks.whole("checkpoints", t, 1, horizon) for t in listed]
    return np.unique(np.array(rounds, np.int64))


def grid(over: Any, policies: Any, environment: Any, horizon: Any) -> Grid:
    """The values of each dimension of a sweep."""
    if not isinstance(over, Mapping):
        raise _checks.refusal("over", over, "a dict of names and values")
    axes = {name: _listed(f"over[{name!r}]", values) for name, values in over.items()}
    used = {"horizon"}
    for maker in policies, environment, horizon:
        used.update(_arguments(maker, axes))
    for name, values in axes.items():
        if name in _DIMENSIONS + TALLIED:
            raise ValueError(f"over has {name!r}, which the results use: rename it.")
        if name not in used:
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
    latest: dict[Any, Any] = {}  # the user's objects, by label and the name of their class
    for values in itertools.product(*axes.values()):
        here = dict(zip(axes, values))
        fingerprint = _fingerprint(list(latest.values()))
        as_made = fingerprint()
        key = tuple(_arguments(environment, here).items())
        if key not in worlds:
            worlds[key] = _at(environment, here)
        world = worlds[key]
        asked_horizon = here["horizon"] if "horizon" in here else _at(horizon, here)
        T = _horizon(asked_horizon, world)
        learners = _at(policies, here)
        if fingerprint() != as_made:
            raise ValueError(
                f"Making the point {here} changed an earlier point's object, its class or a "
                "global that it reads, so every point would run the last values: make a new "
                "one at each point, and give it its values as arguments."
            )
        experiments = point(learners, world, T, rounds or [T], seed)
        labels = [experiment.label for experiment in experiments]
        if expected is None:
            expected = labels
        if labels != expected:
            raise ValueError(
                f"policies has the labels {labels} at {here}, but {expected} elsewhere: "
                "use the same labels at every point."
            )
        for label, thing in [("", world), *((x.label, x.policy) for x in experiments)]:
            if not identity.is_ours(type(thing)):
                latest[label, type(thing).__qualname__] = thing
        yield experiments


def _fingerprint(things: list[Any]) -> Callable[[], str]:
    """A function that gives the present key of all that decides how these things run.

    That leaves out generators, and constructors that have done their work. A plain
    learner's have not, since its `start` may call them again.
    """
    compiled = [thing for thing in things if isinstance(thing, Policy | Environment)]
    made = {cls for part in keys.reached(compiled) for cls in type(part).__mro__}
    done = {vars(cls).get(x) for cls in made for x in ("__init__", "__post_init__")}
    modules = [x for x in keys.reached(things) if inspect.ismodule(x) and is_editable(x)]

    def is_left_out(part: Any) -> bool:
        return isinstance(part, seeds.GENERATORS) or (
            inspect.isfunction(part) and part in done
        )

    def fingerprint() -> str:
        variables = (each for module in modules for each in vars(module).items())
        settings = [x for name, x in variables if name[0] != "_" and np.isscalar(x)]
        return keys.key(things, settings, skip=is_left_out)

    return fingerprint


def best_can_change(environment: Environment) -> bool:
    """If it cannot, dynamic regret is pseudo-regret. A subclass may do anything."""
    return type(environment) not in _ONE_BEST_ARM


def recording(
    experiments: list[Experiment], record: Any, dimensions: Iterable[str] = ()
) -> list[Experiment]:
    """The experiments, set to return what `record` names."""
    asked = record_names(record)
    if any(best_can_change(experiment.environment) for experiment in experiments):
        asked.append("dynamic_regret")
    names = [name for name in TALLIED if name in state.ALWAYS or name in asked]
    per_arm = {name: name in state.PER_ARM for name in names}
    for name in asked:
        if name in TALLIED:
            continue
        if not isinstance(name, str) or name in (*_DIMENSIONS, *dimensions):
            raise ValueError(f"record has {name!r}: give a name that no dimension has.")
        per_arm[name] = name != SECONDS and _is_per_arm(name, experiments)
    return [replace(experiment, record=per_arm) for experiment in experiments]


def record_names(record: Any) -> list[Any]:
    if record is None or record is False:
        return []
    is_one_name = isinstance(record, str) or not isinstance(record, Iterable)
    return [record] if is_one_name else list(record)


def _is_per_arm(name: str, experiments: list[Experiment]) -> bool:
    """Whether a quantity of the user's own has one number an arm, or one in all."""
    samples = {}
    for experiment in experiments:
        value = getattr(experiment.recordable(), name, None)
        if value is not None:
            samples[experiment] = np.squeeze(value)
    if not samples:
        raise ValueError(
            f"record has {name!r}: choose from {', '.join(state.OPTIONAL)}, {SECONDS}, an "
            "attribute of your own learner, or an entry of your own policy's `setup`."
        )
    per_arm = any(sample.ndim > 0 for sample in samples.values())
    for experiment, sample in samples.items():
        shape = (experiment.arms,) if per_arm else ()
        if sample.dtype.kind not in "biuf" or sample.shape != shape:
            raise ValueError(
                f"record has {name!r}: make it one number in every policy that has it, or "
                "one number an arm in every one."
            )
    return per_arm


def _listed(name: str, values: Any) -> list[Any]:
    if isinstance(values, str) or not isinstance(values, Iterable):
        raise _checks.refusal(name, values, "a list")
    items = list(itertools.islice(values, _LONGEST_LIST + 1))
    if not 0 < len(items) <= _LONGEST_LIST:
        raise ValueError(
            f"{name} is empty or too long: give 1 to {_LONGEST_LIST:,} values."
        )
    return [item.item() if isinstance(item, np.generic) else item for item in items]


def _is_policy(thing: Any) -> bool:
    return callable(getattr(thing, "start", None)) and not isinstance(thing, type)


def _is_maker(thing: Any) -> bool:
    """Whether it is a function or a class, to be called at each point of a grid."""
    return callable(thing) and not _is_policy(thing)


def _arguments(maker: Any, here: Mapping[str, Any]) -> dict[str, Any]:
    """The part of a point that `maker` asks for."""
    if not _is_maker(maker):
        return {}
    wanted = inspect.signature(maker).parameters
    if any(each.kind is each.VAR_KEYWORD for each in wanted.values()):
        return dict(here)
    for name, parameter in wanted.items():
        has_default = parameter.default is not parameter.empty
        is_optional = has_default or parameter.kind is parameter.VAR_POSITIONAL
        if name not in here and not is_optional:
            raise ValueError(
                f"{maker!r} needs {name!r}: add it to `over`, which has {list(here)}."
            )
    return {name: value for name, value in here.items() if name in wanted}


def _at(maker: Any, here: Mapping[str, Any]) -> Any:
    """What `maker` makes at a point, or `maker` itself if it is the same everywhere."""
    return maker(**_arguments(maker, here)) if _is_maker(maker) else maker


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

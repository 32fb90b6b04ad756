"""Run learners through regimes: trial runs to tune them, then fresh runs to score them."""

import copy
import math
from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd
import xarray as xr

from .. import _checks
from .._engine.identity import is_ours
from .._engine.overrides import is_overridden
from .._run.plan import best_can_change
from .._run.simulate import simulate
from ..environments import Corrupted, Environment, LeaderTrap
from .entrants import at_step, has_step, is_maker
from .result import Comparison, score
from .shuffling import shuffled

Field = Mapping[str, Any]
Regimes = Mapping[str, Environment]


def compare(
    learners: Field,
    regimes: Regimes,
    horizon: int,
    replicates: int = 32,
    seed: int = 0,
    *,
    steps: Sequence[float] = (0.25, 0.5, 1, 2, 4, 8),
    pilots: int = 8,
    per_regime: bool = False,
    shuffle: bool = True,
) -> Comparison:
    """Tune every learner by the same budget, and run each in every regime.

    A learner is tuned by one number, the multiple of its *step*. Every multiple in `steps`
    gets `pilots` trial runs in each regime, on ``seed + 1``. The best one then gets fresh
    runs, in which all learners meet the same rewards. The step is:

    - the argument of a function, such as ``lambda step: Mine(eta=0.5 * step)``. A default
      for ``step`` is multiplied. An argument ``regime`` gets the regime's name;
    - the field ``step`` of a dataclass, such as `Exp3S`;
    - ``window`` of `SlidingWindowUCB`, 1/``threshold`` of `ChangeDetector`,
      1/``exploration`` of `GLRklUCB`, or −ln ``discount`` of `GreedyRoundRobin`.

    Any other learner runs as it is.

    Regret is dynamic: against each round's best mean. Where the best arm stays, that is
    pseudo-regret. There are two exceptions. `LeaderTrap`, and an environment whose class
    sets ``adversarial = True``, are scored against the best fixed arm. `Corrupted` is
    scored by the gaps before the corruption, unless a subclass has its own `setup`,
    `fill_means` or `react`.

    Args:
        learners: By name: anything that `simulate` runs, or a function that makes one.
        regimes: Environments by name.
        horizon: The number of rounds.
        replicates: The fresh runs of each learner in each regime.
        seed: Decides everything random.
        steps: The multiples to try. ``[1]`` tunes nothing.
        pilots: The trial runs of each multiple in each regime.
        per_regime: Choose a multiple for each regime, as if the learner were told which
            it is in. By default one serves all: the one with the least `Comparison.score`.
        shuffle: Give each run its own order of arms, so that no learner gains by favouring
            the first. Turn it off for a learner that has side data about each arm.

    Example:
        >>> from bandits import environments, policies
        >>> learners = {
        ...     "Uniform play": policies.Uniform(),
        ...     "Discounted greedy": policies.GreedyRoundRobin(0.9),
        ... }
        >>> regimes = {"One switch": environments.Piecewise([[1, 0], [0, 1]])}
        >>> result = compare(learners, regimes, horizon=1000)
        >>> float(result.regret.sel(policy="Uniform play").mean())
        500.0
        >>> float(result.steps.sel(policy="Discounted greedy", regime="One switch"))
        8.0
    """
    for name, given in ("learners", learners), ("regimes", regimes):
        is_named = isinstance(given, Mapping) and all(isinstance(key, str) for key in given)
        if not (is_named and given):
            raise _checks.refusal(name, given, "a dict of them by name")
    for name, world in regimes.items():
        if not isinstance(world, Environment):
            raise _checks.refusal(f"regimes[{name!r}]", world, "an environment")
    if not pd.api.types.is_list_like(steps) or not len(steps):
        raise _checks.refusal("steps", steps, "a list of multiples, such as [0.5, 1, 2]")
    steps = sorted({_checks.number("steps", step, 0, math.inf, "()") for step in steps})
    T, seed = _checks.horizon(horizon), _checks.seed(seed)
    pilots = _checks.whole("pilots", pilots)
    per_regime, shuffle = (
        _checks.flag("per_regime", per_regime),
        _checks.flag("shuffle", shuffle),
    )

    def fresh_runs(
        field: Field, regime: str, multiples: Mapping[str, float]
    ) -> xr.DataArray:
        one = {regime: regimes[regime]}
        found = regrets(field, one, [T], replicates, seed, multiples, shuffle)
        return found.isel(round=-1, drop=True)

    untuned = xr.concat([fresh_runs(learners, name, {}) for name in regimes], "regime")
    tuned = untuned.copy()
    tried = trials(
        learners if steps != [1] else {}, regimes, steps, T, pilots, seed + 1, shuffle
    )
    chosen = _best_steps(tried, per_regime)
    for regime in regimes:
        multiples = dict(
            zip(chosen.policy.values.tolist(), chosen.sel(regime=regime).values.tolist())
        )
        changed = {name: learners[name] for name in multiples if multiples[name] != 1}
        if changed:
            found = fresh_runs(changed, regime, multiples)
            tuned.loc[{"regime": [regime], "policy": list(changed)}] = found

    first = next(iter(regimes))
    return Comparison(
        regret=tuned,
        untuned=untuned,
        steps=chosen,
        trials=tried,
        _per_regime=per_regime,
        _measures={name: _measure(world) for name, world in regimes.items()},
        _coupled=[
            name
            for name, entrant in learners.items()
            if getattr(at_step(entrant, 1, first), "coupled", False)
        ],
    )


def regrets(
    field: Field,
    regimes: Regimes,
    rounds: Sequence[int],
    replicates: int,
    seed: int,
    steps: Mapping[str, float] | None = None,
    shuffle: bool = False,
) -> xr.DataArray:
    """Regret over regime, policy, replicate and round; the last round is T.

    `steps` gives multiples of the step by name.
    """
    multiples = steps or {}
    arrange = shuffled if shuffle else lambda world: world
    parts = []
    for regime, world in regimes.items():
        learners = {
            name: at_step(field[name], multiples.get(name, 1.0), regime) for name in field
        }
        measure = _measure(world)
        runs = simulate(
            learners,
            arrange(world),
            rounds[-1],
            replicates,
            seed,
            checkpoints=rounds,
            record=measure,
        )
        regret = runs[measure]
        if isinstance(world, Corrupted) and measure == "played":
            clean = copy.copy(world)
            _checks.assign(clean, budget=0)
            regret = xr.dot(regret, _gaps(arrange(clean), replicates, seed), dim="arm")
        parts.append(regret.rename("regret"))
    return xr.concat(parts, "regime").assign_coords(regime=list(regimes))


def _measure(world: Environment) -> str:
    """The result of `simulate` that the regime is scored by."""
    is_adversarial = getattr(world, "adversarial", isinstance(world, LeaderTrap))
    if _checks.flag(f"{type(world).__name__}.adversarial", is_adversarial):
        return "pseudo_regret"
    has_own_means = any(is_overridden(world, x) for x in ("setup", "fill_means", "react"))
    if isinstance(world, Corrupted) and not has_own_means:
        return "played"
    return "dynamic_regret" if best_can_change(world) else "pseudo_regret"


def _gaps(world: Environment, replicates: int, seed: int) -> xr.DataArray:
    """The first round's gaps, in each replicate's own order of arms."""
    rows = [world.sample(1, seed, n, expected=True)[0] for n in range(replicates)]
    means = xr.DataArray(rows, dims=("replicate", "arm"))
    return means.max("arm") - means


def trials(
    field: Field,
    regimes: Regimes,
    steps: Sequence[float],
    horizon: int,
    replicates: int,
    seed: int,
    shuffle: bool = False,
) -> xr.DataArray:
    """Final regret at each multiple of the step, for the entrants that have one."""
    tunable = {name: entrant for name, entrant in field.items() if has_step(entrant)}
    if not tunable:
        labels = {
            "step": steps,
            "regime": list(regimes),
            "policy": [],
            "replicate": range(replicates),
        }
        return xr.DataArray(math.nan, labels, list(labels))
    parts = []
    for step in steps:
        multiples = dict.fromkeys(tunable, step)
        found = regrets(tunable, regimes, [horizon], replicates, seed, multiples, shuffle)
        parts.append(found.isel(round=-1, drop=True))
    tried = xr.concat(parts, pd.Index(steps, name="step"))
    for name, entrant in tunable.items():
        is_users = not (is_maker(entrant) or is_ours(type(entrant)))
        runs = tried.sel(policy=name)
        is_idle = len(steps) > 1 and runs.any() and not runs.diff("step").any()
        if is_users and hasattr(entrant, "step") and is_idle:
            raise ValueError(
                f"{name!r} has the same regret at every `step`, so it was not tuned: enter "
                "a function, such as `lambda step: Mine(step=step)`."
            )
    return tried


def _best_steps(tried: xr.DataArray, per_regime: bool) -> xr.DataArray:
    """The multiples, by regime and policy. A tie goes to the one nearest to 1."""
    mean = tried.mean("replicate").sortby(abs(xr.ufuncs.log(tried.step)))
    cost = mean if per_regime else score(mean).broadcast_like(mean)
    best = cost.transpose("step", "regime", "policy").values.argmin(axis=0)
    return mean.isel(step=0, drop=True).copy(data=mean.step.values[best]).rename("step")

"""Run policies on one table, and rank them."""

import json
import warnings
from typing import Any

import numpy as np
import xarray as xr

from bandits import policies, simulate, stats
from bandits.environments import Table

# A name on the command line, the book's label, and the policy. Nothing is tuned to a trace.
POLICIES: dict[str, tuple[str, policies.Policy]] = {
    "decoupled-tsallis-inf": ("Decoupled-Tsallis-INF", policies.DecoupledTsallisINF()),
    "algorithm-1": ("Algorithm 1", policies.DecoupledExp3()),
    "algorithm-2": ("Algorithm 2", policies.DecoupledExp3S(segments=4)),
    "algorithm-2-no-bonus": ("Algorithm 2, β = 0", policies.DecoupledExp3S(4, bonus=0)),
    "greedy": ("Greedy round robin", policies.GreedyRoundRobin()),
    "discounted-greedy": ("Discounted greedy", policies.GreedyRoundRobin(discount=0.9)),
    "tsallis-inf": ("Tsallis-INF", policies.TsallisINF()),
    "thompson": ("Thompson sampling", policies.ThompsonSampling()),
    "exp3": ("Exp3", policies.Exp3()),
    "exp3p": ("Exp3.P", policies.Exp3P()),
    "exp3s": ("Exp3.S", policies.Exp3S(segments=4)),
    "uniform": ("Uniform play", policies.Uniform()),
}


def replay(table: Table, named: dict[str, Any], replicates: int, seed: int) -> xr.Dataset:
    """Run those policies, or plain learners, that accept so short a table; best first.

    The runs gain ``mean_reward``, a round and averaged over the play's own draw, and two
    attributes of JSON: why a policy was ``skipped``, and ``caveats`` on its theorem.
    """
    skipped, caveats, rounds = {}, {}, len(table.rewards)
    for label, policy in named.items():
        with warnings.catch_warnings(record=True, action="always") as caught:
            try:
                if isinstance(policy, policies.Policy):
                    policy.setup(table.arms, rounds)
            except ValueError as error:
                skipped[label] = str(error).replace(", or a larger mu", "")
        caveats[label] = str(caught[0].message) if caught else None
    if not (chosen := {label: x for label, x in named.items() if label not in skipped}):
        raise ValueError(f"{label} cannot run: {skipped[label]} Try `--hold 64`.")
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*the theorem does not apply")
        marks = np.linspace(1, rounds, 100).round()
        runs = simulate(chosen, table, replicates=replicates, seed=seed, checkpoints=marks)
    regret = runs.pseudo_regret.isel(round=-1, drop=True)
    runs["mean_reward"] = table.rewards.mean(axis=0).max() - regret / rounds
    runs.attrs.update(skipped=json.dumps(skipped), caveats=json.dumps(caveats))
    return runs.sortby(regret.mean("replicate"))


def summary(runs: xr.Dataset, named: dict[str, Any]) -> dict[str, Any]:
    """All that the command prints of the runs, fit for JSON."""
    kinds = {x: getattr(named[x], "coupled", None) for x in runs.policy.values.tolist()}
    last, caveats = runs.isel(round=-1), json.loads(runs.caveats)
    best = {coupled: label for label, coupled in reversed(kinds.items())}

    def gain(decoupled: Any, coupled: Any) -> dict[str, Any] | None:
        if decoupled not in kinds or coupled not in kinds:
            return None
        paired = runs.mean_reward.loc[decoupled] - runs.mean_reward.loc[coupled]
        return {"decoupled": decoupled, "coupled": coupled, **_interval(paired)}

    def row(label: str) -> dict[str, Any]:
        means = {x: _interval(last[x].loc[label]) for x in ("mean_reward", "pseudo_regret")}
        return {"policy": label, "coupled": kinds[label], **means, "caveat": caveats[label]}

    return {
        "seed": int(runs.seed),
        "replicates": runs.replicates,
        "policies": [*map(row, kinds)],
        "decoupling_gain": gain(best.get(False), best.get(True)),
        "tsallis_gain": gain("Decoupled-Tsallis-INF", "Tsallis-INF"),
        "skipped": json.loads(runs.skipped),
    }


def _interval(data: xr.DataArray) -> dict[str, float]:
    return {name: float(value) for name, value in vars(stats.mean(data)).items()}

"""What runs must be what was planned, and a world must depend on its seed alone."""

import copy
from typing import TYPE_CHECKING, Any

import numpy as np

from .. import _checks
from . import identity, keys, seeds, state, unread
from .overrides import is_overridden, library_base

if TYPE_CHECKING:
    from .._run.experiment import Experiment

_TRIED = 8  # replicates; with fewer, an unseeded choice of two would often pass by luck
_FEEDBACK = ("queries", "observe_played", "coupled", "sticky")
_ORDERS = 40  # replicates, not all of which a shuffle will leave as they are


def first_world(environment: Any, horizon: int, seed: int) -> str:
    """The key of replicate 0, unless `setup` is unusable or draws from a global generator."""
    with state.lock("setup"):
        world = checked_world(environment, horizon, seed, 0)  # it may seed such a generator
        if world:
            before = keys.key(seeds.global_states())
            state.instance(environment, horizon, seeds.generator(seed, 0))
            if keys.key(seeds.global_states()) != before:
                raise _refusal(environment)
    return world


def checked_world(environment: Any, horizon: int, seed: int, replicate: int) -> str:
    """A replicate's key, which is empty for the library's `setup`, or else a refusal."""
    copy.copy(environment)._check_as_parent()  # a copy, since that sets `arms` again
    _refuse_idle_shuffle(environment, horizon, seed)
    first = state.bind_environment(environment, horizon, seed, replicate)
    if not is_overridden(environment, "setup"):
        return ""
    world = keys.key(first.values)
    if _key(environment, horizon, seed, replicate) != world:
        raise _refusal(environment)
    return world


def kernels(owner: Any) -> str:
    """The key of a user's kernels, with all that they read, and of what the policy sees."""
    if identity.is_ours(type(owner)):
        return ""
    names = (*owner._kernels, *_FEEDBACK) if hasattr(owner, "_kernels") else ()
    return keys.key([getattr(owner, name, None) for name in names])


def refuse_unsteady(point: list["Experiment"], replicates: int) -> None:
    """Call it once all is planned, since making a later point may alter an earlier one."""
    first = point[0]

    def refuse_edited_policies() -> None:
        for experiment in point:
            _refuse_if_edited(experiment.policy, experiment.first_kernels[0])

    def key(replicate: int) -> str:
        _refuse_if_edited(first.environment, first.first_kernels[1])  # by the last `setup`
        refuse_edited_policies()
        return _key(first.environment, first.horizon, first.seed, replicate)

    if first.first_world:
        repeats = all(key(n) == key(n) for n in range(1, min(replicates, _TRIED)))
        if not repeats or key(0) != first.first_world:
            raise _refusal(first.environment)
    refuse_edited_policies()


def _refuse_if_edited(owner: Any, planned: str) -> None:
    if kernels(owner) != planned:
        raise ValueError(
            f"An option of {type(owner).__name__}, or a global or a class attribute that its "
            "kernels read, has changed while the runs were set up, so all would use its "
            "last value: return each run's numbers from `setup`, give options to the "
            "constructor, and make a class for each function."
        )


def _refuse_idle_shuffle(environment: Any, horizon: int, seed: int) -> None:
    """The parent shuffles its own table, which a subclass's kernels may never read."""
    has_option = hasattr(library_base(environment), "shuffle") and environment.shuffle
    is_exposed = any(is_overridden(environment, name) for name in ("setup", "fill_means"))
    if not (has_option and is_exposed):
        return
    twin = copy.copy(environment)
    _checks.assign(twin, shuffle=False)

    def is_idle(skipped: int) -> bool:
        """Whether the twin is the same, if it skips the draws that order so many arms."""
        for n in range(_ORDERS):
            ours = state.instance(environment, horizon, seeds.generator(seed, n))
            rng = seeds.generator(seed, n)
            rng.permutation(skipped)
            theirs = state.instance(twin, horizon, rng)
            moved = [x for x in ours if not np.array_equal(ours[x], theirs.get(x, ()))]
            if any(unread.is_read(environment, name) for name in moved):
                return False
        table = ours.get("table", getattr(environment, "means", (0, 1)))
        return bool(np.ptp(table, axis=-1).any())  # equal arms have only one order

    if is_idle(0) or is_idle(environment.arms):
        raise ValueError(
            f"shuffle=True has no effect on {type(environment).__name__}, whose kernels do "
            "not read the table that its parent shuffles: read `s.table`, reorder your "
            "own arrays by `rng.permutation`, or leave `shuffle` out."
        )


def _key(environment: Any, horizon: int, seed: int, replicate: int) -> str:
    return keys.key(state.instance(environment, horizon, seeds.generator(seed, replicate)))


def _refusal(environment: Any) -> ValueError:
    return ValueError(
        f"{type(environment).__name__}.setup gave two worlds for one seed, so policies "
        "would not meet the same rewards: draw only from its argument `rng`, copy a field "
        "before you change it, use `np.zeros` and not `np.empty`, and give each point of a "
        "sweep its own data file."
    )

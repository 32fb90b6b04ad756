"""The arrays that compiled code works on: kernel states, and the loop's workspaces."""

import io
import itertools
import os
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np

from .. import _checks
from . import identity, inherited, overrides, seeds, unread
from .binding import Binding, kernels_of
from .jit import Fields, move
from .numerics import Ints, State

ALWAYS = ("reward", "pseudo_regret")
PER_ARM = ("played", "queried", "p", "q")
OPTIONAL = ("regret", "dynamic_regret", "half_norm", "switches", *PER_ARM)
# The single numbers that `tally` keeps. Each is an array with one entry.
_NUMBERS = (
    "gain",
    "best_mean",
    "pending_rounds",
    "pending_first",
    "pending_rise",
    "total_reward",
    "total_dynamic_regret",
    "total_half_norm",
    "total_switches",
)
_NO_ROOM = {name: np.zeros((0, 0) if name in PER_ARM else 0) for name in ALWAYS + OPTIONAL}
_locks: dict[tuple[int, str], Any] = {}


def lock(purpose: str) -> Any:
    """This process's own, so that a fork inherits none that is in use."""
    return _locks.setdefault((os.getpid(), purpose), threading.RLock())


def isolated(array: np.ndarray) -> np.ndarray:
    """Copy `array` to aligned memory with nothing else nearby.

    Vectorised loops fall back to scalar code, which rounds differently, when two arrays
    lie close together. Spacing makes results independent of the allocator, and keeps
    threads off each other's cache lines.
    """
    room = np.empty(array.nbytes + 1024, np.uint8)
    start = 512 - room.ctypes.data % 64
    result = np.ndarray(array.shape, array.dtype, room, start)
    result[...] = array
    return result


def usable(owner: Any, values: Any) -> dict[str, Any]:
    """Refuse what `owner.setup` returned unless kernels can use it."""

    def refuse(what: str, fix: str) -> ValueError:
        return ValueError(f"{type(owner).__name__}.setup returned {what}: {fix}.")

    if not isinstance(values, dict):
        raise refuse(repr(values), "return a dict of numbers and arrays")
    for name, value in values.items():
        if not (isinstance(name, str) and name.isidentifier() and name[0] != "_"):
            raise refuse(f"the key {name!r}", "use a plain name")
        is_numeric = isinstance(value, (int, float, np.generic, np.ndarray))
        if not is_numeric or np.asarray(value).dtype.kind not in "biuf":
            what = f"a {type(value).__name__} for {name!r}"
            raise refuse(what, "use a number or a NumPy array of numbers")
        if np.ma.is_masked(value):
            raise refuse(f"masked entries in {name!r}", "fill them, as in `x.filled(0)`")
    return values


def is_mutable(value: Any) -> bool:
    return isinstance(value, np.ndarray) and value.flags.writeable


def snapshot(values: dict[str, Any]) -> dict[str, Any]:
    """`values` as they are now. A `setup` may fill the same array again at its next call.

    Copying parts a view from its array. So both become read-only, and cannot drift apart.
    """
    arrays = {name: x for name, x in values.items() if isinstance(x, np.ndarray)}
    copies = {name: x.copy() for name, x in arrays.items() if is_mutable(x)}
    for (one, x), (other, y) in itertools.permutations(arrays.items(), 2):
        if x is not y and x.base is not None and np.shares_memory(x, y):
            for name in copies.keys() & {one, other}:
                copies[name].flags.writeable = False
    return values | copies


def are_equal(values: dict[str, Any], others: dict[str, Any]) -> bool:
    return values.keys() == others.keys() and all(
        x is others[name] or np.array_equal(x, others[name], equal_nan=True)
        for name, x in values.items()
    )


def pack(values: dict[str, Any], settable: tuple[str, ...] = ()) -> State:
    """A fresh state: writable arrays are copied, read-only side data is shared."""
    fresh = {name: isolated(v) if is_mutable(v) else v for name, v in values.items()}
    return Fields(fresh, settable=settable)


def memory(values: Iterable[Any]) -> list[memoryview]:
    """The bytes of each writable array among the values of packed states."""
    return [x.reshape(-1).view(np.uint8).data for x in values if is_mutable(x)]


def put_back(pieces: list[memoryview], joined: bytes) -> None:
    """Give pieces of `memory` the contents that they had when they were joined."""
    stream = io.BytesIO(joined)
    for piece in pieces:
        stream.readinto(piece)


@contextmanager
def undone(pieces: list[memoryview]) -> Iterator[None]:
    """Undo whatever is written meanwhile to these pieces of `memory`."""
    before = b"".join(pieces)
    try:
        yield
    finally:
        put_back(pieces, before)


def set_up(owner: Any, arms: int, *arguments: Any) -> dict[str, Any]:
    """Call ``owner.setup(*arguments)``, and refuse what could not run as it is written."""
    if identity.is_ours(vars(owner).get("setup", type(owner))):  # `compare` wraps `setup`
        return dict(owner.setup(*arguments))
    overrides.refuse_lost_members(owner)
    unread.refuse_methods(owner)
    kernels_of(owner)  # which refuses a kernel with the wrong arguments
    with inherited.noting() as taken:
        values = usable(owner, owner.setup(*arguments))
    unread.refuse_settings(owner, values)
    overrides.refuse_unusable_state(owner, values, arms)
    inherited.refuse_losses(owner, values, taken)
    lent = {name for _, entries in taken for name in entries}
    unread.refuse_entries(owner, {name: values[name] for name in values.keys() - lent})
    return values


def looks(policy: Any, arms: int) -> int:
    """How many readings it gets in a round."""
    sees_all = policy.queries == "all"
    queries = arms if sees_all else _checks.parameter("queries", policy.queries)
    return queries + bool(policy.observe_played)


def for_policy(policy: Any, arms: int, seed: int, replicate: int) -> State:
    """The workspace of one round: p, q, the policy's randomness and what it observed."""
    count = looks(policy, arms)
    queries = count - bool(policy.observe_played)
    q = isolated(np.zeros(arms))
    seen = isolated(np.arange(count) % arms)  # the queried arms, then any played one
    return Fields(
        {
            "key": seeds.words(seed, replicate, seeds.POLICY, 1),
            "rng": isolated(np.zeros(1, np.uint64)),
            "p": isolated(np.zeros(arms)),
            "q": q,
            "looks": isolated(np.zeros(arms)) if count > 1 else q,
            "play": isolated(np.zeros(1, np.int64)),
            "seen": seen,
            "queried": seen[:queries],
            "shown": isolated(np.zeros(queries, np.int64)),  # to `react`
            "rewards": isolated(np.zeros(count)),
            "coupled": bool(policy.coupled),
            "sees_all": policy.queries == "all",
            "observe_played": bool(policy.observe_played),
            "draws_afresh": bool(policy._draws_afresh),
            "learns_of_play": bool(policy._learns_of_play),
            "draws_unseen": bool(policy._draws_unseen),
        },
        single=("seen", "queried", "rewards"),
    )


def bind_environment(environment: Any, horizon: int, seed: int, replicate: int) -> Binding:
    values = instance(environment, horizon, seeds.generator(seed, replicate))
    return Binding(environment, kernels_of(environment), values)


def instance(environment: Any, horizon: int, rng: np.random.Generator) -> dict[str, Any]:
    """A user's `setup` runs in one thread at a time, since it may write to `self`."""
    if not overrides.is_overridden(environment, "setup"):
        return set_up(environment, environment.arms, horizon, rng) | environment._traits()
    with lock("setup"):
        values = snapshot(set_up(environment, environment.arms, horizon, rng))
    return values | environment._traits()


def for_environment(environment: Any, horizon: int, seed: int, replicate: int) -> State:
    return pack(instance(environment, horizon, seeds.generator(seed, replicate)))


def worlds(environment: Any, horizon: int, seed: int, batch: range) -> Iterator[State]:
    """`for_environment` for each replicate in turn. Each state may overwrite the last."""
    rng = seeds.generator(seed, batch[0])
    unused = rng.bit_generator.state
    values = instance(environment, horizon, rng)
    has_drawn = rng.bit_generator.state != unused
    is_ours = identity.is_ours(type(environment))
    e = pack(values)
    refill = refiller(e, values)
    yield e
    for replicate in batch[1:]:
        if not is_ours:
            values = instance(environment, horizon, seeds.generator(seed, replicate))
        elif has_drawn:  # our `setup` needs no checks, and depends on nothing else
            values = values | environment.setup(horizon, seeds.generator(seed, replicate))
        yield refill(values)


def for_world(
    arms: int, seed: int, replicate: int, checkpoints: Ints, rows: dict[str, Any]
) -> State:
    """The environment's randomness, the running sums, and the `rows` that take the results."""
    keys = seeds.words(seed, replicate, seeds.WORLD, 3)
    per_arm = ("mean", "behind_means", "behind_rewards", "plays", "queries")
    changing = {
        "rng": isolated(keys[2:]),
        "next": isolated(np.zeros(1, np.int64)),  # the checkpoint that is to come
        "last_play": isolated(np.zeros(1, np.int64)),
        **{name: isolated(np.zeros(arms)) for name in per_arm},
        "strays": isolated(np.zeros((arms + 2, 4))),  # see `tally.strays`
        "recent_strays": isolated(np.zeros((arms, 4))),
        **dict(zip(_NUMBERS, isolated(np.zeros((len(_NUMBERS), 1))))),
    }
    fixed = {
        "key": keys[:2],
        "checkpoints": np.append(checkpoints, 0),  # round 0 never comes
        "optional": bool(set(rows) - set(ALWAYS)),
    }
    return Fields(changing | fixed | _NO_ROOM | rows)


def refiller(s: State, usual: dict[str, Any]) -> Callable[[dict[str, Any]], State]:
    """A quick `pack`, which reuses ``s = pack(usual)`` wherever the values fit into it."""
    held = vars(s)
    changing = [name for name, value in held.items() if is_mutable(value)]

    def refill(values: dict[str, Any]) -> State:
        if s._settable or not (values is usual or _all_fit(held, values)):
            return pack(values, s._settable)
        for name in changing:
            held[name][...] = values[name]
        return s

    return refill


def _all_fit(old: Mapping[str, Any], new: dict[str, Any]) -> bool:
    return list(old) == list(new) and all(map(_fits, old.values(), new.values()))


def _fits(old: Any, new: Any) -> bool:
    """Whether `new` is the same as `old`, or can be copied into it."""
    if not isinstance(new, np.ndarray):
        return old is new or (type(old) is type(new) and repr(old) == repr(new))
    if is_mutable(old) and is_mutable(new):
        return bool(old.shape == new.shape and old.dtype == new.dtype)
    return old is new


def recycler(
    r: State, w: State, seed: int, batch: range
) -> Callable[[int, dict[str, Any]], None]:
    """A function that makes two unused workspaces those of ``batch[n]`` and its rows.

    That is far quicker than making new ones, and in a short run it is most of the work.
    """
    kept = {*_NO_ROOM, "strays"}  # short runs must pool their draws to show a wrong mean
    arrays = [x for name, x in vars(w).items() if name not in kept] + [*vars(r).values()]
    pieces = memory(arrays)
    blank = b"".join(pieces)
    policy_keys = seeds.words(seed, batch, seeds.POLICY, 1)
    world_keys = seeds.words(seed, batch, seeds.WORLD, 3)

    def recycle(n: int, rows: dict[str, Any]) -> None:
        put_back(pieces, blank)
        r.key[:] = policy_keys[n]
        w.key[:], w.rng[:] = world_keys[n, :2], world_keys[n, 2:]
        for name in rows.keys() & _NO_ROOM:
            move(w, name, rows[name])

    return recycle

"""One policy in one environment: the unit that is run, cached and sent to workers."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import pairwise
from typing import Any, ClassVar

import numpy as np

from .. import _checks
from .._engine import compiler, identity, jit, keys, loop, seeds, state
from .._engine.binding import Binding, kernels_of
from .._engine.diagnosis import explain, explain_index
from .._engine.numerics import Ints, State
from .._engine.overrides import is_overridden

Results = dict[str, np.ndarray]  # by name; the first axis is the replicates
Report = Callable[[int], Any]  # is told of rounds played, and may raise to stop a run
Play = Callable[[int, int], None]  # plays from one round to another, both included

TALLIED = state.ALWAYS + state.OPTIONAL  # what the compiled loop can record
SECONDS = "seconds"
STAMPS = "_stamps"  # beside the results: each replicate's `stamp`

_SET_UP = 10**5  # a replicate's nanoseconds, roughly, besides its rounds
_SLICE = 0.02  # seconds; a slice of rounds should last from this to ten times this


class Pacer:
    """Reports every few hundredths of a second, so that a run can be stopped."""

    def __init__(self, report: Report) -> None:
        self._report = report
        self._size = 1
        self._unreported = 0
        self._due = time.perf_counter() + _SLICE

    def play(self, play: Play, first: int, last: int) -> None:
        """Play in slices. What a round costs is not assumed: the first has one round."""
        while first <= last:
            rounds = min(self._size, last - first + 1)
            began = time.perf_counter()
            play(first, first + rounds - 1)
            seconds = time.perf_counter() - began
            first += rounds
            if seconds > 10 * _SLICE:
                self._size = max(1, rounds // 4)
            elif seconds < _SLICE and rounds == self._size:
                self._size *= 4
            self.count(rounds)

    def count(self, rounds: int) -> None:
        self._unreported += rounds
        if time.perf_counter() > self._due:
            self.report()

    def report(self) -> None:
        self._report(self._unreported)
        self._unreported = 0
        self._due = time.perf_counter() + _SLICE


@dataclass(frozen=True, eq=False)
class Experiment:
    label: str
    policy: Any
    initial: dict[str, Any]  # what the policy's `setup` returned
    environment: Any
    horizon: int
    checkpoints: Ints
    record: dict[str, bool]  # whether each result has one number an arm
    seed: int
    # For `steadiness`: keys of replicate 0, and of the policy's and the world's kernels.
    first_world: str = ""
    first_kernels: tuple[str, str] = ("", "")
    # By replicate, where the policy's `setup` returned something other than `initial`.
    others: dict[int, dict[str, Any]] = field(default_factory=dict)
    stamped: bool = False  # whether `run` returns STAMPS
    # The compiled environment and the compiled policy, by the types of their states.
    _loops: dict[Any, Any] = field(default_factory=dict, init=False)

    overhead: ClassVar[int] = 40  # a round's nanoseconds, roughly, besides one an arm
    _act: ClassVar[Any] = staticmethod(loop.act)  # the policy's side of the loop

    def __repr__(self) -> str:
        return f"Policy {self.label!r}"

    @property
    def arms(self) -> int:
        return int(self.environment.arms)

    @property
    def rounds(self) -> int:
        return int(self.checkpoints[-1])

    @property
    def cost(self) -> int:
        """A replicate's nanoseconds, roughly."""
        queries = getattr(self.policy, "queries", 1)
        looks = queries if isinstance(queries, int) else 1
        return _SET_UP + self.rounds * (self.arms + self.overhead + 10 * (looks - 1))

    def shape(self, name: str) -> tuple[int, ...]:
        """That of one replicate's result."""
        if self.record[name]:
            return len(self.checkpoints), self.arms
        return (len(self.checkpoints),)

    def set_up(self, replicates: int) -> "Experiment":
        """Call a user's `setup` for each further replicate, since it may be random."""
        others = {}
        for replicate in range(1, replicates if self._has_own_setup else 0):
            if self.first_world:  # whose `setup` may tell the policy's about the instance
                with state.lock("setup"), seeds.global_states_kept():
                    self.environment.setup(
                        self.horizon, seeds.generator(self.seed, replicate)
                    )
            values = state.usable(self.policy, self.policy.setup(self.arms, self.horizon))
            if not state.are_equal(values, self.initial):
                others[replicate] = state.snapshot(values)
        return replace(self, others=others) if others else self

    @property
    def _has_own_setup(self) -> bool:
        return any(is_overridden(self.policy, name) for name in ("setup", "tuning"))

    def key(self) -> str:
        """Covers all that decides the results, but for the environment and the machine."""
        rules = self.policy.queries, self.policy.coupled, self.policy.observe_played
        sizes = self.arms, self.horizon, self.checkpoints, self.record, self.seed
        return keys.key(compiler.toolchain(), self._binding, rules, sizes)

    def stamp(self, e: State) -> str:
        """Tells one `world` from another, as when `setup` reads a file that was edited."""
        return keys.key(vars(e))

    def world(self, replicate: int) -> State:
        return state.for_environment(self.environment, self.horizon, self.seed, replicate)

    @cached_property
    def _binding(self) -> Any:
        return self.policy._bind(self.initial, self.arms, self.horizon)

    def recordable(self) -> Any:
        """An object whose attributes are the quantities of a user's own policy, or None."""
        if identity.is_ours(type(self.policy)):
            return None
        return state.pack(self._binding.values)

    def compile(self, known: dict[Any, Any]) -> None:
        """Find the machine code. The points of a sweep share it through `known`."""
        s, r = self._policy_states()
        kernels = *self._binding.kernels.values(), *kernels_of(self.environment).values()
        owners = [(type(x), x.checked) for x in (self.policy, self.environment)]
        kind = *kernels, *owners, s._numba_type_, r._numba_type_
        _checks.assign(self, _loops=known.setdefault(kind, self._loops))
        if not self._loops:
            self._join(0, s, r, self.world(0), self._workspace(0, {}))

    def run(
        self, batch: range, report: Report = lambda rounds: None, out: Results | None = None
    ) -> Results:
        """Run these replicates, writing straight into `out` if it is given.

        They take turns with one set of states, which have the names that `loop` gives them.
        """
        out = out or self._room_for(batch)
        s, r = self._policy_states()
        refill = state.refiller(s, self._binding.values)
        w = self._workspace(0, {name: values[0] for name, values in out.items()})
        recycle = state.recycler(r, w, self.seed, batch)
        pacer = Pacer(report)
        is_users = not identity.is_ours(type(self.policy))
        stamps = []
        worlds = state.worlds(self.environment, self.horizon, self.seed, batch)
        for n, (replicate, e) in enumerate(zip(batch, worlds)):
            rows = {name: values[n] for name, values in out.items()}
            recycle(n, rows)
            s = refill(self._first_values(replicate))
            if self.stamped:
                stamps.append(self.stamp(e))
            play = self._join(replicate, s, r, e, w)
            self._record(partial(pacer.play, play), s if is_users else None, rows)
        pacer.report()
        return {**out, STAMPS: np.array(stamps)} if self.stamped else out

    def _first_values(self, replicate: int) -> dict[str, Any]:
        if replicate not in self.others:
            return self._binding.values
        return self.policy._bind(self.others[replicate], self.arms, self.horizon).values

    def _room_for(self, batch: range) -> Results:
        return {name: np.empty((len(batch), *self.shape(name))) for name in self.record}

    def _policy_states(self) -> tuple[State, State]:
        s = state.pack(self._binding.values, self._binding.settable)
        return s, state.for_policy(self.policy, self.arms, self.seed, 0)

    def _workspace(self, replicate: int, rows: Results) -> State:
        tallied = {name: row for name, row in rows.items() if name in TALLIED}
        return state.for_world(self.arms, self.seed, replicate, self.checkpoints, tallied)

    def _record(self, play: Play, holder: Any, rows: Results) -> None:
        """Play a replicate. What the loop does not record is read off `holder`."""
        extra = [name for name in rows if name not in TALLIED]
        if not extra:
            return play(1, self.rounds)
        seconds = 0.0
        for place, (done, stop) in enumerate(pairwise([0, *self.checkpoints.tolist()])):
            began = time.thread_time()
            play(done + 1, stop)
            seconds += time.thread_time() - began
            for name in extra:
                value = seconds if name == SECONDS else _read(holder, name)
                row, value = rows[name], np.squeeze(value)
                if value.shape != row.shape[1:] and (value.ndim or not np.isnan(value)):
                    raise ValueError(
                        f"{self!r}: `{name}` has changed its shape by round {stop}: to "
                        "record it, keep it one number, or one an arm."
                    )
                row[place] = value

    def _join(self, replicate: int, s: State, r: State, e: State, w: State) -> Play:
        """Join the policy's side of the loop to a replicate's world."""
        types = tuple(x._numba_type_ for x in (s, r, e))  # the next replicate's may differ
        if types not in self._loops:
            self._loops[types] = self._compile_both(s, r, e, w)
        run, policy_address = self._loops[types]

        def play(first: int, last: int) -> None:
            try:
                fault, t = run(policy_address, s, r, e, w, first, last)
            except IndexError:
                message = explain_index((self.policy, self.environment))
                raise self._failure(replicate, message) from None
            if fault:
                message = explain(fault, t, r, w, self.policy, self.environment)
                raise self._failure(replicate, message)

        return play

    def _compile_both(self, s: State, r: State, e: State, w: State) -> tuple[Any, Any]:
        """The compiled `loop.run`, and the address of the compiled `act` that it calls."""
        any_int = 1  # only the types of these arguments count
        act = compiler.specialise(self._act, self._binding, s, r, any_int, any_int)
        any_state = jit.Fields({})  # `run` only hands s on, so it serves every policy
        arguments = any_int, any_state, r, e, w, any_int, any_int
        world = Binding(self.environment, kernels_of(self.environment), {})
        return compiler.specialise(loop.run, world, *arguments).function, act.address

    def _failure(self, replicate: int, message: str) -> ValueError:
        return ValueError(f"{self!r}, replicate {replicate}: {message}")


def _read(holder: Any, name: str) -> Any:
    """A quantity in a compiled policy's state, or on a plain learner."""
    if isinstance(holder, jit.Fields):
        return jit.current(holder, name)
    value = getattr(holder, name, None)
    return np.nan if value is None else value

"""The checks pass sound policies and environments, and name the flaw of broken ones."""

import sys
import threading
import types
from dataclasses import dataclass, field

import numpy as np
import pytest

from bandits import Learner, check_environment, check_policy, environments, policies
from bandits._run.experiment import Experiment

SMALL = {"horizon": 3000, "worker": False}
SOUND, UNNORMALISED, OVERFLOWS, NEEDS_REWARD, IGNORES_Q, SCRATCH = range(6)
QUERIES = 1  # a test changes it, but a worker that imports this module sees 1


@dataclass(frozen=True)
class Flawed(policies.Policy):
    """One set of kernels serves every flaw, so that it is compiled once."""

    flaw: int = SOUND

    def setup(self, arms, horizon):
        return {"flaw": self.flaw, "w": np.ones(arms), "sum": np.zeros(1)}

    @staticmethod
    def distributions(s, t, p, q, rng):
        total = 0.0
        for j in range(p.size):
            total += s.w[j]
        for j in range(p.size):
            p[j] = s.w[j] / (1.0 if s.flaw == UNNORMALISED else total)
            q[j] = 1 / q.size
        if s.flaw == NEEDS_REWARD and t > 100:
            p[0] *= s.sum[0] / s.sum[0]

    @staticmethod
    def sense(s, t, play, q, queried, rng):
        if s.flaw == IGNORES_Q:
            queried[0] = play
        elif s.flaw == SCRATCH:
            queried[0] = (queried[0] + 2) % q.size
        else:
            for n in range(queried.size):
                queried[n] = (t + n) % q.size

    @staticmethod
    def update(s, t, seen, rewards, q):
        s.sum[0] += rewards[0]
        s.w[seen[0]] += rewards[0]
        if s.flaw == OVERFLOWS:
            s.w[seen[0]] *= 1.1


class Coupled(Flawed):
    coupled = True
    sense = vars(policies.Policy)["sense"]  # a coupled policy may not have its own


@dataclass(frozen=True)
class Counting(Flawed):
    """Hidden state: its start depends on how many runs came before."""

    runs: object = field(default_factory=lambda: iter(range(10**6)))

    def setup(self, arms, horizon):
        values = super().setup(arms, horizon)
        values["w"][0] += next(self.runs)
        return values


class Impatient(Flawed):
    def start(self, arms, horizon=None, seed=0):
        return super().start(arms, horizon, seed + 1)


class Configured(Flawed):
    @property
    def queries(self):
        return QUERIES


@dataclass(frozen=True)
class Holding(Flawed):
    thing: object = None


@pytest.mark.parametrize(
    "policy, message",
    [
        (Flawed(UNNORMALISED), "In round 1, .* sums to 5"),
        (Flawed(NEEDS_REWARD), "With rewards that are all 0: .* In round 101"),
        (Counting(), "two results for one seed.*let `setup` depend only"),
        (Flawed(IGNORES_Q), "as often as q says"),
        (Coupled(), r"q\[:\] = p"),
        (Impatient(), "overrides `start`"),
        (Holding(thing=threading.Lock()), "cannot be pickled"),
        (Flawed, "with their brackets"),
    ],
)
def test_a_flaw_is_named(policy, message):
    with pytest.raises(ValueError, match=message):
        check_policy(policy, **SMALL)


def test_a_live_learner_that_differs_from_the_simulator_is_caught(monkeypatch):
    # No policy can tell the two apart, so the fault is planted in the library.
    def start(self, arms, horizon, seed):
        return Learner(self, arms, horizon, seed + 1)

    monkeypatch.setattr(policies.Policy, "start", start)
    with pytest.raises(ValueError, match="differently as a live learner"):
        check_policy(Flawed(), **SMALL)


def test_the_guards_are_on_even_where_the_class_turns_them_off():
    class Trusting(Flawed):
        checked = False

    with pytest.raises(ValueError, match="In round 1, .* sums to 5"):
        check_policy(Trusting(UNNORMALISED), **SMALL)


def test_a_save_that_loses_state_is_caught(monkeypatch):
    check_policy(Flawed(SCRATCH), arms=7, **SMALL)  # what it leaves in `queried` is saved
    monkeypatch.setattr(Learner, "_load", lambda self, snapshot: None)
    with pytest.raises(ValueError, match="does not resume exactly"):
        check_policy(Flawed(SCRATCH), arms=7, **SMALL)


def test_only_a_long_run_finds_an_overflow():
    check_policy(Flawed(OVERFLOWS), **SMALL)
    with pytest.raises(ValueError, match=r"In round \d{5}, Flawed.distributions"):
        check_policy(Flawed(OVERFLOWS), worker=False)


def test_results_that_depend_on_the_records_are_caught(monkeypatch):
    # No kernel can see what is recorded, so the fault is planted in the engine.
    run = Experiment.run

    def leaky(self, batch):
        results = run(self, batch)
        results["reward"] += 1e-9 * len(self.record)
        return results

    monkeypatch.setattr(Experiment, "run", leaky)
    with pytest.raises(ValueError, match="change with the checkpoints"):
        check_policy(Flawed(), **SMALL)


def test_the_cache_cannot_hide_a_flaw(monkeypatch, tmp_path):
    monkeypatch.setenv("BANDITS_CACHE", str(tmp_path))
    with pytest.raises(ValueError, match="two results"):
        check_policy(Counting(), **SMALL)
    assert not list(tmp_path.iterdir())


def test_a_class_that_cannot_be_imported_reaches_a_worker():
    class Local(Flawed):
        pass

    assert "fresh worker" in check_policy(Local(), horizon=3000)


def test_a_module_that_a_worker_lacks_is_named(monkeypatch):
    module = types.ModuleType("only_here")
    module.Thing = type("Thing", (), {"__module__": "only_here"})
    monkeypatch.setitem(sys.modules, "only_here", module)
    with pytest.raises(ValueError, match="fresh worker.*No module named 'only_here'"):
        check_policy(Holding(thing=module.Thing()), horizon=3000)


def test_a_global_set_only_in_this_process_is_caught(monkeypatch):
    monkeypatch.setitem(globals(), "QUERIES", 2)
    with pytest.raises(ValueError, match="other results in a fresh worker"):
        check_policy(Configured(), horizon=3000)


@pytest.mark.parametrize(
    "policy",
    [
        policies.DecoupledTsallisINF(0.4, queries=3, observe_played=True),
        policies.Exp3(),
        policies.Hedge(),
    ],
    ids=repr,
)
def test_library_policies_pass(policy):
    report = check_policy(policy, **SMALL)
    assert ("q = p" in report) == policy.coupled
    assert "worker" not in report


@pytest.mark.parametrize(
    "name, value", [("arms", 1), ("horizon", 10**9), ("seed", -1), ("worker", "no")]
)
def test_bad_arguments_are_refused(name, value):
    with pytest.raises(ValueError, match=f"{name}="):
        check_policy(Flawed(), **{name: value})


@dataclass(frozen=True)
class Clipped(environments.Environment):
    """Uniform noise around two levels, clipped to [0, 1]. Playing an arm may halve it."""

    levels: tuple = (0.6, 0.4)
    jams: bool = False
    arms = 2

    def setup(self, horizon, rng):
        return {"level": np.array(self.levels), "last": np.full(1, -1), "jams": self.jams}

    @staticmethod
    def fill_means(s, t, mean, rng):
        for j in range(2):
            mean[j] = s.level[j] / (2 if s.jams and j == s.last[0] else 1)

    @staticmethod
    def reward(s, t, arm, mean, u):
        return min(max(mean + 0.8 * (u - 0.5), 0.0), 1.0)

    @staticmethod
    def react(s, t, played, queried):
        s.last[0] = played


class Forgetful(Clipped):
    @staticmethod
    def reward(s, t, arm, mean, u):
        s.level[arm] *= 0.9999
        return float(u < mean)


@dataclass(frozen=True)
class Drifting(environments.Environment):
    """Its rewards are off by `size`, up and then down, for `period` rounds each."""

    size: float
    period: int
    scramble: float = 1.0  # above 1, the reward depends on the last digits of u
    arms = 2

    def setup(self, horizon, rng):
        return {"size": self.size, "period": self.period, "scramble": self.scramble}

    @staticmethod
    def fill_means(s, t, mean, rng):
        mean[0] = 0.5
        mean[1] = 0.42

    @staticmethod
    def reward(s, t, arm, mean, u):
        sign = 1 if (t // s.period) % 2 else -1
        return 1.0 if (u * s.scramble) % 1 < mean + sign * s.size else 0.0


@pytest.mark.parametrize("period", [1, 7, 500, 5000])
@pytest.mark.parametrize("size", [0.4, 0.02])
def test_means_that_are_right_only_on_average_are_refused(size, period):
    with pytest.raises(ValueError, match=r"rewards average .*, but `fill_means` says"):
        check_environment(Drifting(size, period), 10_000, worker=False)


@pytest.mark.parametrize("scramble", [1.0, 2.0**20, 1e9])
def test_a_reward_may_use_its_uniform_number_in_any_way(scramble):
    report = check_environment(Drifting(0.0, 1, scramble), 500, worker=False)
    assert "in single rounds" in report


def test_a_sound_environment_passes():
    assert "average to their means" in check_environment(Clipped(), 20_000, worker=False)


@pytest.mark.parametrize(
    "environment, message",
    [
        # Clipping takes 0.3²/1.6 from a mean of 0.9.
        (Clipped((0.5, 0.9)), r"average 0\.84\d+ on arm 1, but `fill_means` says 0\.9000"),
        (Clipped((0.4, 0.4), jams=True), "rewards average"),
        (Forgetful(), "`reward` must not change `s`"),
        (Clipped((0.5, 1.5)), "keep every mean in"),
        (Clipped, "give an environment"),
    ],
)
def test_an_environments_flaw_is_named(environment, message):
    with pytest.raises(ValueError, match=message):
        check_environment(environment, 20_000, worker=False)

"""Learners in plain Python."""

import math
import threading
from dataclasses import dataclass

import numpy as np
import pytest
import xarray as xr
from scipy import stats

from bandits import check_policy, environments, policies, simulate, sweep

RECORD = [
    "regret",
    "dynamic_regret",
    "half_norm",
    "played",
    "queried",
    "p",
    "q",
    "switches",
]
ARMS = environments.Bernoulli([0.7, 0.5, 0.3])
SMALL = {"horizon": 300, "worker": False}
FAVOURITE = 0
DELAYS = []


class Live:
    """A compiled policy's live learner, seen as any other Python object."""

    def __init__(self, policy):
        self.start, self.queries = policy.start, policy.queries
        self.observe_played = policy.observe_played


@dataclass
class Greedy:
    """Queries at random and plays the best total. It has no p, and is its own learner."""

    spoil: object = None  # may change the choice of round 3

    def start(self, arms, horizon, seed):
        self.rng, self.total, self.t = np.random.default_rng(seed), np.zeros(arms), 0
        return self

    def choose(self):
        self.t += 1
        choice = self.total.argmax(), self.rng.integers(self.total.size)
        return self.spoil(self, choice) if self.spoil and self.t == 3 else choice

    def observe(self, query, reward):
        self.total[query] += reward
        self.eta = 1 / math.sqrt(self.t)


class Stubborn(Greedy):
    def choose(self):
        super().choose()
        return FAVOURITE, 0


@pytest.mark.parametrize("more", [{}, {"queries": 2, "observe_played": True}])
def test_it_gets_the_same_results_as_the_compiled_policy(more):
    policy = policies.DecoupledTsallisINF(**more)
    world = environments.Piecewise([[0.7, 0.5, 0.3], [0.2, 0.4, 0.9]])
    runs = simulate({"a": policy, "b": Live(policy)}, world, 500, 1, 3, record=RECORD)
    xr.testing.assert_allclose(*(runs.sel(policy=x, drop=True) for x in "ab"), rtol=1e-9)


def test_without_a_p_regret_is_that_of_the_arms_played_in_every_replicate():
    runs = simulate(Stubborn(), ARMS, 100, 3, seed=2, record=RECORD).sel(round=100)
    paid = [ARMS.sample(100, 2, n)[:, 0].sum() for n in range(3)]
    assert runs.reward[0].values.tolist() == paid
    runs = simulate(Greedy(), ARMS, 100, 8, record=RECORD).sel(round=100)
    np.testing.assert_allclose(runs.pseudo_regret, runs.played.values @ [0, 0.2, 0.4])
    assert len(np.unique(runs.queried[0], axis=0)) == 8
    assert (runs.p.max("arm") == 1).all()


def test_switches_are_counted_from_the_arms_played():
    runs = simulate(Greedy(), ARMS, 50, 8, checkpoints=range(1, 51), record=RECORD)
    plays = np.diff(runs.played[0], axis=1, prepend=0).argmax(axis=2)
    changed = np.diff(plays, axis=1, prepend=plays[:, :1]) != 0
    assert changed.any()
    np.testing.assert_array_equal(runs.switches[0], changed.cumsum(axis=1))


def test_rivers_exp3_matches_ours():
    bandit = pytest.importorskip("river.bandit")

    class River:
        def start(self, arms, horizon, seed):
            gamma = math.sqrt(arms * math.log(arms) / ((math.e - 1) * horizon))
            self.arms, self.model = range(arms), bandit.Exp3(gamma, seed=seed)
            return self

        def choose(self):
            return (self.model.pull(self.arms),) * 2

        def observe(self, query, reward):
            self.model.update(query, reward)

    theirs = simulate(River(), ARMS, 400, 100, record="played").played[0, :, -1, 0]
    ours = simulate(policies.Exp3(), ARMS, 400, 1000, 1, record="played")
    assert stats.ks_2samp(theirs, ours.played[0, :, -1, 0]).pvalue > 1e-3
    # The test has the power to tell a step size that is a third smaller.
    slow = simulate(policies.Exp3(), ARMS, 900, 1000, 1, checkpoints=[400], record="played")
    assert stats.ks_2samp(theirs, slow.played[0, :, -1, 0]).pvalue < 1e-3


def test_it_is_never_cached(tmp_path, monkeypatch):
    def regret():
        return simulate(Stubborn(), ARMS, 100, 1, cache=tmp_path).pseudo_regret[0, 0, -1]

    assert regret() == 0
    monkeypatch.setitem(globals(), "FAVOURITE", 2)
    assert regret() == pytest.approx(40)
    assert not list(tmp_path.iterdir())


def test_nothing_learnt_reaches_the_next_replicate_and_a_debugger_can_follow():
    class Hoarder(Greedy):
        threads = set()

        def start(self, arms, horizon, seed):
            self.threads.add(threading.current_thread())
            self.memory.append(seed)
            self.known = len(self.memory)
            return super().start(arms, horizon, seed)

    policy = Hoarder()
    policy.memory = []
    assert (simulate(policy, ARMS, 5, 8, record="known").known == 1).all()
    assert Hoarder.threads == {threading.current_thread()}


def test_a_sweep_records_its_quantities_beside_a_compiled_policy():
    both = {"plain": Greedy(), "ours": policies.DecoupledTsallisINF()}
    grid, record = {"arms": [2, 3], "gap": [1]}, ["eta", "total", "queried", "seconds"]
    runs = sweep(
        both, environments.GoodSet, grid, 100, 2, checkpoints=[4, 100], record=record
    )
    plain = runs.sel(policy="plain", gap=1)
    assert (plain.eta == [0.5, 0.1]).all()
    xr.testing.assert_equal(plain.total, plain.queried * [1, 0, 0])
    assert runs.eta.sel(policy="ours").isnull().all()
    assert (runs.seconds >= 0).all()
    assert (runs.seconds.diff("round") >= 0).all()


def test_seconds_are_those_of_each_policy_and_each_replicate(monkeypatch, tmp_path):
    monkeypatch.setattr("time.thread_time", lambda: sum(DELAYS))

    def dawdle(learner, choice):
        DELAYS.append(7)
        return choice

    both = {"slow": Greedy(dawdle), "fast": Greedy()}
    runs = simulate(both, ARMS, 5, 2, checkpoints=[2, 3, 5], record="seconds")
    assert runs.seconds.values.tolist() == [[[0, 7, 7]] * 2, [[0, 0, 0]] * 2]
    simulate(policies.DecoupledTsallisINF(), ARMS, 5, record="seconds", cache=tmp_path)
    assert not list(tmp_path.iterdir())


def having(**attributes):
    def spoil(learner, choice):
        vars(learner).update(attributes)
        return 0, 1

    return spoil


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda *_: (3, 0), r"`choose` returned \(3, 0\).* from 0 to 2"),
        (lambda *_: (0, -1), r"`choose` returned \(0, -1\)"),
        (lambda *_: (0.5, 0), r"`choose` returned \(0.5, 0\)"),
        (lambda *_: 1, r"`choose` returned 1: return \(play, query\)"),
        (lambda *_: np.argmax([0, 1]), r"`choose` returned .*1.*: return \(play, query\)"),
        (lambda *_: 1 / 0, "`choose` raised ZeroDivisionError"),
        (having(t=-1), "`observe` raised ValueError"),
        (having(p=1 / 3), "`p` is 0.33"),
        (having(p=[0.5, 0.5]), r"`p` is \[0.5, 0.5\]: give 3"),
        (having(p=[0.5, 0.5, 0.5]), "`p` is"),
        (having(p=[0.333, 0.333, 0.333]), "`p` is"),
        (having(p=[0.5, 0.5, np.nan]), "`p` is"),
        (having(p=[0, 0.5, 0.5]), "`p` is .* allow the arm chosen"),
        (having(q=[0.5, 0, 0.5]), "`q` is"),
    ],
)
def test_a_mistake_is_placed(spoil, message):
    with pytest.raises(ValueError, match=f"'mine', replicate 0: In round 3, {message}"):
        simulate({"mine": Greedy(spoil)}, ARMS, 10, record="q")


@pytest.mark.parametrize("arms", [3, 7, 1000])
@pytest.mark.parametrize("form", [np.array, np.ndarray.tolist])
def test_a_law_in_single_precision_is_rescaled(arms, form):
    policy = Greedy()
    policy.p = policy.q = form(np.full(arms, 1 / arms, np.float32))
    runs = simulate(policy, environments.GoodSet(arms, 0.2), 10, 1, record=["p", "q"])
    np.testing.assert_allclose([runs.p, runs.q], 1 / arms, rtol=1e-12)


def test_other_refusals():
    class Forgetful(Greedy):
        def start(self, arms, horizon, seed):
            pass

    class Unlucky(Greedy):
        def start(self, arms, horizon, seed):
            return super().start(arms, horizon, 1 // (seed == 0))

    with pytest.raises(ValueError, match="`start` returned None"):
        simulate(Forgetful(), ARMS, 10)
    with pytest.raises(ValueError, match="'Unlucky', replicate 1: .*ZeroDiv") as caught:
        simulate(Unlucky(), ARMS, 10)
    assert isinstance(caught.value.__cause__, ZeroDivisionError)
    with pytest.raises(ValueError, match="'etta': choose from"):
        simulate(Greedy(), ARMS, 10, record="etta")
    with pytest.raises(ValueError, match="'rng': make it one number"):
        simulate(Greedy(), ARMS, 10, record="rng")


def test_check_policy_passes_a_sound_one_and_names_flaws():
    class Unseeded(Greedy):
        def start(self, arms, horizon, seed):
            return super().start(arms, horizon, None)

    class Flattering(Greedy):
        q = np.array([0.1, 0.1, 0.1, 0.1, 0.6])

    class Modest(Greedy):
        p = np.full(5, 0.2)

    class Fickle(Greedy):
        """Every arm is queried as often as q says on average, but never when it says so."""

        def choose(self):
            play, query = super().choose()
            self.q = np.roll([0.1, 0.6, 0.1, 0.1, 0.1], query)
            return play, query

    assert "plays follow p" in check_policy(Greedy(), **SMALL)
    for policy, message in [
        (Unseeded(), "two results for one seed.*default_rng"),
        (Flattering(), "not queried as often as q says"),
        (Fickle(), "not queried as often as q says"),
        (Modest(), "not played as often as p says"),
    ]:
        with pytest.raises(ValueError, match=message):
            check_policy(policy, **SMALL)


def test_a_live_learner_with_another_choose_is_held_to_its_p():
    class Patched:
        def start(self, arms, horizon, seed):
            learner = policies.Uniform().start(arms, horizon, seed)
            learner.choose = lambda: (0, 0)
            return learner

    with pytest.raises(ValueError, match="not played as often as p says"):
        simulate(Patched(), ARMS, 5000, 1)

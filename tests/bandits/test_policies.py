"""Each policy against a plain transcription of its formulas, and the classic faults."""

import inspect
import itertools
from copy import deepcopy
from math import e, log, sqrt
from types import SimpleNamespace

import numpy as np
import pytest
from scipy import stats
from scipy.optimize import brentq

from bandits import environments, policies, simulate, source
from bandits._engine import stepping

K, T = 3, 500
SCRIPT = [(0, 1.0), (1, 0.25), (0, 0.5), (2, 0.0), (2, 0.75), (1, 1.0)]


def path(learner, script=SCRIPT):
    history = []
    for arm, reward in script:
        learner.observe(arm, reward, probability=max(learner.q[arm], 1e-90))
        history.append(learner.p)
    return np.array(history)


def exp3_family(gamma, eta, bonus=0, share=0, scale=1):
    w, history = np.ones(K), []
    for arm, reward in SCRIPT:
        p = (1 - gamma) * w / w.sum() + gamma / K
        estimate = scale * reward * (np.arange(K) == arm) / p
        w = w * np.exp(eta * (estimate + bonus / p)) + share * w.sum()
        history.append((1 - gamma) * w / w.sum() + gamma / K)
    return history


def tsallis(L, eta, alpha):
    def p(z):
        return (z + eta * (1 - alpha) * (L - L.min())) ** (-1 / (1 - alpha))

    return p(brentq(lambda z: p(z).sum() - 1, 1 - 1e-9, len(L), xtol=1e-15, rtol=1e-15))


def coupled_tsallis(eta):
    L, history = np.zeros(K), [np.full(K, 1 / K)]
    for t, (arm, reward) in enumerate(SCRIPT, 2):
        L[arm] += (1 - reward) / history[-1][arm]
        history.append(tsallis(L, eta(t), 0.5))
    return history[1:]


G = sqrt(K * log(K) / ((e - 1) * T))
GP = 2 * sqrt(3 * K * log(K) / (5 * T))
GS = sqrt(K * (2 * log(K * T) + e) / ((e - 1) * T))


@pytest.mark.parametrize(
    ("policy", "expected"),
    [
        (policies.Exp3(), exp3_family(G, G / K)),
        (policies.Exp3(reward_scale=6), exp3_family(G, G / K, scale=6)),
        (
            policies.Exp3P(0.1),
            exp3_family(GP, GP / 3 / K, 2 * sqrt(log(K * T / 0.1) / K / T)),
        ),
        (policies.Exp3S(2), exp3_family(GS, GS / K, share=e / (K * T))),
        (policies.TsallisINF(), coupled_tsallis(lambda t: 2 / sqrt(t))),
        (policies.INF(), coupled_tsallis(lambda t: sqrt(8 / T))),
        (policies.Uniform(), np.full((6, K), 1 / K)),
        (policies.RoundRobin(), np.eye(K)[[1, 2, 0, 1, 2, 0]]),
    ],
)
def test_baselines_follow_their_formulas(policy, expected):
    learner = policy.start(K, T)
    np.testing.assert_allclose(path(learner), expected, rtol=1e-11)
    if policy.coupled:
        np.testing.assert_array_equal(learner.q, learner.p)
        assert all(len(set(learner.choose())) == 1 for _ in range(20))


@pytest.mark.parametrize(
    ("policy", "leaders"),
    [
        (policies.FollowTheLeader(), [0, 1, 1, 0, 2]),
        (policies.GreedyRoundRobin(), [0, 1, 1, 0, 2]),
        (policies.GreedyRoundRobin(0.1), [0, 1, 0, 0, 0]),
    ],
)
def test_leaders_play_the_best_mean(policy, leaders):
    script = [(0, 0.2), (1, 0.6), (0, 0.9), (1, 0.4), (2, 0.7)]
    np.testing.assert_array_equal(path(policy.start(K), script), np.eye(K)[leaders])


def test_ucb_plays_the_largest_index():
    learner, rng = policies.UCB().start(K, seed=0), np.random.default_rng(3)
    rewards = [[] for _ in range(K)]
    for n in range(200):
        index = [np.mean(x) + sqrt(2 * log(n) / len(x)) if x else np.inf for x in rewards]
        best = np.equal(index, max(index))
        np.testing.assert_allclose([learner.p, learner.q], [best / best.sum()] * 2)
        play, query = learner.choose()
        rewards[play].append(rng.random() * (play + 1) / K)
        learner.observe(query, rewards[play][-1])


def test_thompson_sampling_plays_an_arm_as_often_as_it_is_likely_the_best():
    learner, plays = policies.ThompsonSampling().start(2, seed=0), 0
    for arm, reward in (0, 1), (0, 1), (0, 0), (1, 1), (1, 0), (1, 0), (1, 0):
        learner.observe(arm, reward)
    for _ in range(10_000):
        plays += learner.choose() == (0, 0)
        learner.skip()
    first, second = stats.beta(3, 2), stats.beta(2, 4)
    assert plays / 10_000 == pytest.approx(first.expect(second.cdf), abs=0.015)


def test_thompson_sampling_counts_a_reward_as_a_chance_of_success():
    learner = policies.ThompsonSampling().start(2, seed=0)
    path(learner, [(0, 0.3)] * 5000)
    a, b = learner._s.a[0], learner._s.b[0]
    assert a + b == 5002 and a / (a + b) == pytest.approx(0.3, abs=0.025)


def test_hedge_sees_every_arm():
    learner = policies.Hedge().start(3)
    assert learner.choose()[1] == (0, 1, 2)
    learner.observe([2, 0, 1], [0.0, 1.0, 0.5])
    w = np.exp(2 * sqrt(log(3) / 2) * np.array([1, 0.5, 0]))
    np.testing.assert_allclose(learner.p, w / w.sum(), rtol=1e-12)


def test_leaders_query_in_turn_or_uniformly_and_split_ties():
    greedy, asked = policies.GreedyRoundRobin(queries=2).start(3), []
    for _ in range(3):
        asked += greedy.choose()[1]
        greedy.observe(asked[-2:], [float(arm > 0) for arm in asked[-2:]])
    assert asked == [0, 1, 2, 0, 1, 2]
    assert list(greedy.p) == [0, 0.5, 0.5]
    assert list(policies.FollowTheLeader().start(4).q) == [0.25] * 4


def test_the_solver_matches_bisection_on_random_states():
    rng = np.random.default_rng(1)
    for _ in range(300):
        alpha = rng.choice([0.5, 2 / 3, 0.01, 0.99, rng.uniform(0.02, 0.98)])
        k, t = int(rng.choice([2, 5, 37, 1000])), int(10 ** rng.uniform(0, 12))
        L = rng.exponential(10 ** rng.uniform(-3, 7), k) * (rng.random(k) < 0.8)
        policy = policies.DecoupledTsallisINF(alpha)
        p, q = policy.distributions_at(L, t)
        expected = tsallis(L, policy.learning_rate(k, t), alpha)
        np.testing.assert_allclose(p, expected, rtol=1e-11, atol=1e-290)
        power = expected ** (1 - alpha / 2)
        np.testing.assert_allclose(q, power / power.sum(), rtol=1e-11, atol=1e-140)
        assert abs(p.sum() - 1) < 1e-12 and p.min() > 0 and q.min() > 0


@pytest.mark.parametrize("family", [policies.DecoupledExp3, policies.DecoupledTsallisINF])
@pytest.mark.parametrize("rule", ["uniform", 0, 0.3, 0.5, 1, [0.2, 0.3, 0.5]])
def test_query_rules(family, rule):
    learner = family(query=rule).start(K, T)
    path(learner)
    q = (
        np.array(rule)
        if isinstance(rule, list)
        else learner.p ** (rule != "uniform" and rule)
    )
    np.testing.assert_allclose(learner.q, q / q.sum(), rtol=1e-12)


def test_doubling_restarts_with_twice_mu_when_the_norms_pass_the_budget():
    k, horizon, rng = 6, 2000, np.random.default_rng(2)
    learner = policies.DecoupledExp3("doubling").start(k, horizon, seed=0)
    mu, norms, mus = 1, 0, {1}
    fixed = policies.DecoupledExp3(mu).start(k, horizon)
    for _ in range(horizon):
        np.testing.assert_allclose(learner.p, fixed.p, rtol=1e-12)
        norms += np.sqrt(fixed.p).sum() ** 2
        seen = learner.choose()[1], rng.random()
        learner.observe(*seen)
        fixed.observe(*seen, probability=fixed.q[seen[0]])
        if norms > mu * horizon:
            mu, norms = min(2 * mu, k), 0
            fixed = policies.DecoupledExp3(mu).start(k, horizon)
            mus.add(mu)
    assert mus == {1, 2, 4}


@pytest.mark.parametrize(
    ("queries", "played"), [(1, False), (3, False), (1, True), (2, True)]
)
@pytest.mark.parametrize("family", ["tsallis", "exp3"])
def test_estimates_are_unbiased_by_enumeration(family, queries, played):
    options, g = {"queries": queries, "observe_played": played}, np.array([0.9, 0.2, 0.6])
    if family == "tsallis":
        learner, name, truth = policies.DecoupledTsallisINF(**options).start(K), "L", 1 - g
    else:
        policy = policies.DecoupledExp3(bonus=0, **options)
        learner, name, truth = policy.start(K, T), "log_w", policy.tuning(K, T).eta * g
    learner._jump(5, **{name: np.array([0.0, 1.0, 2.5])})
    p, q, before, mean = learner.p, learner.q, getattr(learner._s, name), 0
    for play, *asked in itertools.product(range(K), repeat=1 + queries):
        branch = deepcopy(learner)
        extra = {"played": play, "played_reward": g[play]} if played else {}
        branch._b.asked[0] = stepping.ANYTHING
        branch.observe(asked, g[asked], **extra)
        mean += p[play] * q[asked].prod() * (getattr(branch._s, name) - before)
    np.testing.assert_allclose(mean, truth, rtol=1e-12)


LEARNERS = {
    "1": policies.DecoupledExp3(),
    "1, raw and without bonus": policies.DecoupledExp3(bonus=0, reward_scale=100),
    "2": policies.DecoupledExp3S(2),
    "2, q = p": policies.DecoupledExp3S(2, query=1, reward_scale=100),
    "Tsallis": policies.DecoupledTsallisINF(),
    "Tsallis near Exp3": policies.DecoupledTsallisINF(0.999),
    **{type(p).__name__: p for p in (policies.Exp3(), policies.Exp3P(), policies.Exp3S(2))},
    **{type(p).__name__: p for p in (policies.INF(), policies.TsallisINF())},
}


def test_weights_stay_finite_for_a_million_rounds():
    runs = simulate(LEARNERS, environments.Bernoulli([1, 0]), 10**6, 1, record=["p", "q"])
    for distribution in runs.p, runs.q:
        assert (distribution > 0).all()
        np.testing.assert_allclose(distribution.sum("arm"), 1, rtol=1e-12)
    assert (runs.p.isel(round=-1, arm=0) > 0.95).all()


@pytest.mark.parametrize(
    "policy",
    [
        policies.DecoupledTsallisINF(1 - 1e-9),
        policies.DecoupledTsallisINF(5e-324),
        policies.Exp3P(delta=1e-305),
        policies.DecoupledExp3(delta=5e-324, bonus=0),
    ],
    ids=repr,
)
def test_extreme_parameters_still_learn(policy):
    p = simulate(policy, environments.Bernoulli([1, 0]), 5000, 1, record="p").p[0, 0]
    np.testing.assert_allclose(p.sum("arm"), 1, rtol=1e-9)
    assert p[-1, 0] > 0.6


def test_an_arm_far_behind_can_come_back():
    switch = environments.Piecewise([[1, 0], [0, 1]], [100_000])
    policy = policies.DecoupledExp3(bonus=0, reward_scale=100, query="uniform")
    assert simulate(policy, switch, 300_000, 1, record="p").p[0, 0, -1, 1] > 0.99


@pytest.mark.parametrize("alpha", [0.1, 0.5, 2 / 3, 0.999])
def test_huge_loss_gaps_leave_probabilities_positive(alpha):
    learner = policies.DecoupledTsallisINF(alpha).start(3)
    for _ in range(200):
        learner.observe(0, 0.0, probability=max(learner.q[0], 1e-90))  # ever smaller
        assert learner.p.min() > 0 and learner.q.min() > 0
    assert learner._s.L[0] > 1e12
    np.testing.assert_allclose(learner.p[1:], 0.5, rtol=1e-12)


@pytest.mark.parametrize(
    "policy", [policies.DecoupledExp3(), policies.DecoupledTsallisINF()]
)
def test_the_estimate_lands_on_the_observed_arm(policy):
    runs = simulate(
        policy,
        environments.Table([[0.5] * 4] * T),
        checkpoints=[1, 2],
        record=["p", "played", "queried"],
    ).squeeze("policy")
    moved = abs(runs.p.sel(round=2) - 0.25).argmax("arm")
    assert (moved == runs.queried.sel(round=1).argmax("arm")).all()
    assert (moved != runs.played.sel(round=1).argmax("arm")).any()


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: policies.DecoupledTsallisINF(1), r"alpha=1 .*\(0, 1\)"),
        (lambda: policies.DecoupledTsallisINF(float("nan")), "alpha=nan"),
        (lambda: policies.DecoupledTsallisINF(1 - 1e-14), "too near 1"),
        (lambda: policies.DecoupledExp3(bonus=1e200), r"bonus=1e\+200"),
        (lambda: policies.DecoupledExp3(bonus=1e99).start(2, 9), "smaller bonus"),
        (lambda: policies.DecoupledTsallisINF(queries=0), "queries=0"),
        (lambda: policies.DecoupledTsallisINF(query="sqrt"), "query='sqrt'"),
        (lambda: policies.DecoupledTsallisINF(query=[1, 0]), "positive"),
        (lambda: policies.DecoupledTsallisINF(query=[0.5, 0.5]).start(3), "each of 3 arms"),
        (lambda: policies.DecoupledExp3(mu=11).start(10, 10**4), r"mu=11.*\[1, 10\]"),
        (lambda: policies.DecoupledExp3(delta=0), "delta=0"),
        (lambda: policies.DecoupledExp3(bonus=-1), "bonus=-1"),
        (lambda: policies.DecoupledExp3S(2, mu="doubling"), "theorem2"),
        (lambda: policies.Exp3S(0), "segments=0"),
        (lambda: policies.Exp3().start(3), "horizon=None"),
        (lambda: policies.Exp3().start(1, 10), "arms=1"),
        (lambda: policies.GreedyRoundRobin(0), "discount=0"),
    ],
)
def test_refusals(make, message):
    with pytest.raises(ValueError, match=message):
        make()


def test_a_warning_points_at_the_callers_line():
    with pytest.warns(UserWarning, match="does not apply") as caught:
        policies.DecoupledExp3(mu=1).start(2, 100)
    assert caught[0].filename == __file__


@pytest.mark.parametrize(
    ("policy", "first"),
    [
        (policies.DecoupledExp3(), "tuning"),
        (policies.DecoupledExp3S(2), "tuning"),
        (policies.DecoupledTsallisINF(), "learning_rate"),
    ],
)
def test_the_listing_alone_is_the_algorithm(policy, first):
    """What the book prints, run as it stands, gives the library's p and q."""
    scope = dict(vars(inspect.getmodule(policy)))
    exec(source(policy, first, "setup", "distributions", "update"), scope)
    assert scope[first](policy, K, T) == getattr(policy, first)(K, T)
    s = SimpleNamespace(**scope["setup"](policy, K, T))
    learner = policy.start(K, T)
    p, q = np.zeros((2, K))
    for t, (arm, reward) in enumerate(SCRIPT, 1):
        scope["distributions"](s, t, p, q, None)
        np.testing.assert_allclose([p, q], [learner.p, learner.q], rtol=1e-12)
        scope["update"](s, t, [arm], [reward], q)
        learner.observe(arm, reward, probability=learner.q[arm])


def test_helpers_can_be_listed_by_name():
    assert source(policies.INF, "solve").startswith("def solve(")
    assert source(policies.FollowTheLeader, "follow").startswith("def follow(")
    with pytest.raises(ValueError, match="no method 'nothing'"):
        source(policies.DecoupledExp3, "nothing")

"""What a subclass leaves as it was works as in its parent, and what it changes counts."""

from dataclasses import dataclass

import numpy as np
import pytest

from bandits import environments, load_learner, policies, simulate

Tsallis, Detector = policies.DecoupledTsallisINF, policies.ChangeDetector
ARMS = environments.Bernoulli([0.7, 0.5, 0.3])


@dataclass(frozen=True, kw_only=True)
class OwnChecks(Tsallis):
    def __post_init__(self):
        pass


@pytest.mark.parametrize("query", [[0.8, 0.1, 0.1], np.array([0.8, 0.1, 0.1]), 1])
def test_options_work_without_the_parents_post_init(query, tmp_path):
    mine, parents = (kind(query=query).start(3, seed=0) for kind in (OwnChecks, Tsallis))
    for learner in mine, parents:
        learner.observe(learner.choose()[1], 0.0)
    np.testing.assert_allclose(mine.q, parents.q)
    mine.save(tmp_path / "saved")
    assert load_learner(tmp_path / "saved", OwnChecks(query=query)).round == 2


def test_fields_are_checked_without_the_parents_post_init():
    with pytest.raises(ValueError, match="step=-1 is not allowed"):
        simulate(OwnChecks(step=-1), ARMS, 10)


class Focused(Detector):
    @staticmethod
    def distributions(s, t, p, q, rng):
        Detector.distributions(s, t, p, q, rng)
        for j in range(q.size):
            q[j] = 0.8 if j == 0 else 0.1


@pytest.mark.parametrize("queries", [1, 4])
def test_queries_follow_the_q_that_replaces_a_round_robin(queries):
    runs = simulate(Focused(queries=queries), ARMS, 3000, 1, record="queried")
    shares = runs.queried[0, 0, -1] / (3000 * queries)
    np.testing.assert_allclose(shares, [0.8, 0.1, 0.1], atol=0.03)


@pytest.mark.parametrize("queries", [2, 3, 4, 7])
def test_a_round_robin_keeps_its_turns(queries):
    learner = policies.GreedyRoundRobin(queries=queries).start(3)
    for first in range(0, 20 * queries, queries):
        assert sorted(learner.choose()[1]) == sorted(np.arange(first, first + queries) % 3)
        learner.skip()


def test_a_random_setup_is_drawn_for_every_replicate():
    class Prejudiced(Tsallis):
        def setup(self, arms, horizon):
            return super().setup(arms, horizon) | {
                "L": np.random.default_rng().random(arms)
            }

    first = simulate(Prejudiced(), ARMS, 1, 20, record="p").p[0, :, 0, 0]
    assert len(set(first.values)) == 20


@pytest.mark.parametrize("parent", [Detector, Tsallis])
def test_an_update_that_only_calls_its_parents_skips_as_that_does(parent):
    class Same(parent):
        @staticmethod
        def update(s, t, seen, rewards, q):
            parent.update(s, t, seen, rewards, q)

    mine, parents = Same().start(2, seed=0), parent().start(2, seed=0)
    for t in range(200):
        for learner in mine, parents:
            _, arm = learner.choose()
            if 4 <= t < 180:
                learner.skip()
            else:
                learner.observe(arm, [0.7 * (t > 4), 0.5][arm])
        np.testing.assert_allclose(mine.p, parents.p)
    if parent is Detector:
        mine.observe(1, 0.5)
    else:
        with pytest.raises(ValueError, match="`choose` was not called"):
            mine.observe(1, 0.5)


@pytest.mark.parametrize("name", ["eta", "advice"])
def test_a_learner_does_not_resume_with_other_constants(name, tmp_path):
    advice = np.array([[1.0, 0.0], [0.0, 1.0]])
    advice.flags.writeable = False
    constants = {"eta": 1.0, "advice": advice}

    class Knob(Tsallis):
        def setup(self, arms, horizon):
            return super().setup(arms, horizon) | constants

    Knob().start(2).save(tmp_path / "saved")
    assert load_learner(tmp_path / "saved", Knob()).round == 1
    constants[name] = {"eta": 0.1, "advice": advice[::-1]}[name]
    with pytest.raises(ValueError, match=f"`setup` now gives another '{name}'"):
        load_learner(tmp_path / "saved", Knob())


def with_cost(parent, *arguments):
    class Costly(parent):
        @staticmethod
        def update(s, t, seen, rewards, q):
            parent.update(s, t, seen, rewards - 0.5, q)

    return Costly(*arguments)


@pytest.mark.parametrize(
    ("parent", "arguments"),
    [
        (policies.UCB, ()),
        (policies.FollowTheLeader, ()),
        (policies.GreedyRoundRobin, ()),
        (policies.TopTwo, ()),
        (policies.SlidingWindowUCB, (50,)),
    ],
)
def test_a_cost_on_every_arm_changes_no_play_of_a_learner_that_averages(parent, arguments):
    both = {"ours": parent(*arguments), "mine": with_cost(parent, *arguments)}
    world = environments.Table(np.tile([0.125, 0.375, 0.25], (200, 1)))
    runs = simulate(both, world, replicates=1, checkpoints=[100, 200], record="played")
    ours, mine = runs.played.diff("round").squeeze()
    assert mine.argmax("arm") == 1
    np.testing.assert_allclose(mine, ours, atol=3)


@pytest.mark.parametrize(
    "parent", [policies.ChangeDetector, policies.GLRklUCB, policies.Tracker]
)
def test_a_parent_that_needs_rewards_in_range_refuses_others(parent):
    with pytest.raises(ValueError, match="outside .0, 1."):
        simulate(with_cost(parent), environments.Bernoulli([0.2, 0.8]), 100, 1)


@pytest.mark.parametrize(
    "policy",
    [
        policies.AdaptiveTsallisINF(),
        policies.DecoupledExp3(),
        policies.DecoupledExp3S(2),
        policies.Exp3(),
        policies.Exp3OnLosses(),
        policies.Exp3P(),
        policies.Exp3S(2),
        policies.FollowTheLeader(),
        policies.GreedyRoundRobin(),
        policies.Hedge(),
        policies.INF(),
        policies.PerturbedLeader(),
        policies.SlidingWindowUCB(50),
        policies.ThompsonSampling(),
        policies.TopTwo(),
        policies.TsallisINF(),
        policies.UCB(),
        Tsallis(),
    ],
    ids=lambda policy: type(policy).__name__,
)
def test_no_parent_learns_from_a_nan(policy):
    parent = type(policy)

    class Rescaling(parent):
        @staticmethod
        def update(s, t, seen, rewards, q):
            parent.update(s, t, seen, rewards / rewards.max(), q)

    with pytest.raises(ValueError, match="NaN|nan"):
        simulate(Rescaling(**vars(policy)), environments.Bernoulli([0, 0]), 1000, 1)


def test_a_policy_that_sees_every_arm_is_the_same_without_checks():
    class Informed(policies.Exp3):
        coupled = False
        queries = "all"

    class Trusted(Informed):
        checked = False

    runs = simulate([Informed(), Trusted()], ARMS, 1000, 1)
    np.testing.assert_allclose(*runs.pseudo_regret, rtol=1e-9)

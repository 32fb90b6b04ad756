"""With a subclass's own `sense` or `update`, each reading still gets its right weight."""

import copy

import numpy as np
import pytest

from bandits import environments, policies, simulate, sweep

Tsallis = policies.DecoupledTsallisINF
ARMS = environments.Table(np.full((100, 3), 0.5))


class Dwelling(Tsallis):
    @staticmethod
    def sense(s, t, play, q, queried, rng):
        if t % 10 == 1:
            queried[0] = 2


class Iterating(Tsallis):
    def setup(self, arms, horizon):
        return super().setup(arms, horizon) | {"kept": np.zeros(arms)}

    @staticmethod
    def distributions(s, t, p, q, rng):
        Tsallis.distributions(s, t, p, q, rng)
        if t % 10 == 1:
            s.kept[:] = q
        q[:] = s.kept

    @staticmethod
    def update(s, t, seen, rewards, q):
        s.L[seen[0]] += (1 - rewards[0]) / s.kept[seen[0]]


@pytest.mark.parametrize("policy", [Dwelling, Iterating])
def test_a_query_rule_that_a_kernel_passes_by_is_refused(policy):
    with pytest.raises(ValueError, match="query='uniform' would bias"):
        simulate(policy(query="uniform"), ARMS, 100)


def test_a_query_rule_serves_kernels_that_use_their_q():
    class Same(Tsallis):
        @staticmethod
        def sense(s, t, play, q, queried, rng):
            Tsallis.sense(s, t, play, q, queried, rng)

        @staticmethod
        def update(s, t, seen, rewards, q):
            Tsallis.update(s, t, seen, rewards, q)

    both = [Same(query="uniform"), Tsallis(query="uniform")]
    mine, ours = simulate(both, ARMS, 100, 2, record="p").p
    np.testing.assert_allclose(mine, ours)


def test_a_chance_is_refused_however_q_was_kept():
    learner = Iterating().start(arms=3, seed=0)
    with pytest.raises(ValueError, match="would have no effect"):
        learner.observe(0, 0.0, probability=0.01)


def test_every_query_must_be_chosen():
    with pytest.raises(ValueError, match="fill every entry of `queried`"):
        simulate(Dwelling(queries=2), ARMS, 10)


def test_a_copy_keeps_the_last_query():
    learner = Dwelling().start(arms=3)
    learner.observe(learner.choose()[1], 0.0)
    assert copy.deepcopy(learner).choose()[1] == 2


def test_one_look_at_every_arm_has_the_weight_1():
    class Weighing(policies.Hedge):
        @staticmethod
        def distributions(s, t, p, q, rng):
            p[:] = q[:] = np.array([0.5, 0.25, 0.25])

        @staticmethod
        def update(s, t, seen, rewards, q):
            s.G[:] += rewards / q

    np.testing.assert_allclose(
        simulate(Weighing(), ARMS, 100, 1, record="G").G[0, 0, -1], 50
    )


@pytest.mark.parametrize(
    "policy", [policies.GreedyRoundRobin(), policies.FollowTheLeader()]
)
def test_p_shows_late_readings_at_once(policy):
    learner = policy.start(arms=4, seed=0)
    arms = []
    for _ in range(40):
        arms.append(learner.choose()[1])
        learner.skip()
    for arm in arms:
        learner.observe(arm, arm / 4)
    assert (learner.round, learner.p.tolist()) == (41, [0, 0, 0, 1])


def test_each_late_reading_gets_its_own_coin():
    learner = policies.ThompsonSampling().start(arms=2, seed=0)
    arms = []
    for _ in range(400):
        arms.append(learner.choose()[1])
        learner.skip()
    for arm in arms:
        learner.observe(arm, 0.5)
    assert learner._s.a.sum() == pytest.approx(202, abs=45)  # 4.5 deviations


def test_the_readings_asked_for_end_the_round_in_any_order():
    learner = policies.GreedyRoundRobin(queries=2).start(arms=2)
    learner.choose()
    learner.skip()
    learner.observe(learner.choose()[1][::-1], [0.0, 1.0])
    assert learner.round == 3


def test_a_restart_does_not_hide_that_update_reads_q():
    class Restarting(Tsallis):
        @staticmethod
        def distributions(s, t, p, q, rng):
            s.L[:] = 0.0
            Tsallis.distributions(s, 1, p, q, rng)

        @staticmethod
        def update(s, t, seen, rewards, q):
            Tsallis.update(s, t, seen, rewards, q)

    with pytest.raises(ValueError, match="`choose` was not called"):
        Restarting().start(arms=3).observe(0, 0.0)


def test_an_idle_step_is_found_beside_a_table_as_long_as_the_horizon():
    class Tabled(Tsallis):
        def setup(self, arms, horizon):
            return super().setup(arms, horizon) | {"etas": np.full(horizon, 0.1)}

        @staticmethod
        def distributions(s, t, p, q, rng):
            Tsallis.distributions_for(s, s.etas[t - 1], p, q, rng)

    with pytest.raises(ValueError, match="step=2.0 has no effect"):
        simulate(Tabled(step=2), ARMS, 100)


@pytest.mark.parametrize(
    "policy", [policies.DecoupledExp3(), policies.DecoupledExp3S(2), policies.Exp3P()]
)
def test_a_logs_chance_weighs_the_reward_and_not_the_bonus(policy):
    def after(reward, probability):
        learner = policy.start(arms=4, horizon=10_000)
        learner.observe(0, reward, probability=probability)
        return learner.p

    np.testing.assert_allclose(after(0.0, 0.01), 0.25)
    np.testing.assert_allclose(after(0.04, 0.01), after(1.0, 0.25))


@pytest.mark.parametrize("bonus", [0, 1])
def test_an_own_update_takes_a_logs_chance_only_without_a_bonus(bonus):
    class Same(policies.DecoupledExp3):
        @staticmethod
        def update(s, t, seen, rewards, q):
            policies.DecoupledExp3.update(s, t, seen, rewards, q)

    mine, ours = (cls(bonus=bonus).start(4, 10_000) for cls in (Same, *Same.__bases__))
    if bonus:
        with pytest.raises(ValueError, match="uses the q of every arm"):
            mine.observe(0, 0.5, probability=0.01)
    for learner in mine, ours:
        learner.observe(0, 0.5, probability=0.25 if bonus else 0.01)
    np.testing.assert_allclose(mine.p, ours.p)


def test_a_bonus_is_found_while_it_does_not_move_p():
    class WarmingUp(policies.DecoupledExp3):
        distributions = staticmethod(policies.Uniform.distributions)

        @staticmethod
        def update(s, t, seen, rewards, q):
            policies.DecoupledExp3.update(s, t, seen, rewards, q)

    with pytest.raises(ValueError, match="uses the q of every arm"):
        WarmingUp().start(4, 10_000).observe(0, 0.5, probability=0.01)


def test_a_bonus_that_starts_at_0_is_found_when_it_comes():
    class Growing(policies.DecoupledExp3):
        @staticmethod
        def update(s, t, seen, rewards, q):
            s.log_w[:] += s.eta * np.log(t) / q
            s.log_w[seen[0]] += s.eta * rewards[0] / q[seen[0]]

    learner = Growing().start(4, 10_000)
    learner.observe(0, 0.5, probability=0.01)
    with pytest.raises(ValueError, match="uses the q of every arm"):
        learner.observe(0, 0.5, probability=0.01)


def test_a_setup_cannot_give_each_point_its_own_number_of_queries():
    class Half(policies.Policy):
        def setup(self, arms, horizon):
            self.queries = arms // 2
            return {}

        distributions = staticmethod(policies.Uniform.distributions)
        update = staticmethod(policies.Uniform.update)

    with pytest.raises(ValueError, match="would use its last value"):
        sweep(Half(), environments.GoodSet, {"arms": [2, 4], "gap": [0.1]}, 10, 1)

import copy
import json
import pickle
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
import pytest

from bandits import load_learner, policies

EVERY = [
    policies.DecoupledExp3("doubling"),
    policies.DecoupledExp3(query=[0.1, 0.2, 0.3, 0.4]),
    policies.DecoupledExp3S(2),
    policies.DecoupledTsallisINF(0.6, queries=2),
    policies.Exp3(),
    policies.Exp3P(),
    policies.Exp3S(2),
    policies.INF(),
    policies.TsallisINF(),
    policies.FollowTheLeader(),
    policies.GreedyRoundRobin(0.9),
    policies.Hedge(),
    policies.RoundRobin(),
    policies.Uniform(),
    policies.ThompsonSampling(),
    policies.UCB(),
]


def step(learner, rounds):
    history = []
    for _ in range(rounds):
        play, query = learner.choose()
        learner.observe(query, (np.array(query) * 7 + learner.round) % 11 / 10)
        history.append((play, query, *learner.p, *learner.q))
    return history


@pytest.mark.parametrize("policy", EVERY, ids=repr)
def test_a_restart_changes_no_bit(policy, tmp_path):
    whole = step(policy.start(4, 1000, seed=3), 1000)
    learner = policy.start(4, 1000, seed=3)
    first = step(learner, 500)
    learner.save(tmp_path / "a.json")
    copies = load_learner(tmp_path / "a.json"), copy.deepcopy(learner)
    for twin in *copies, pickle.loads(pickle.dumps(learner)), learner:
        assert first + step(twin, 500) == whole
    learner.save(tmp_path / "b.json")
    assert (tmp_path / "b.json").stat().st_size < 1.2 * (tmp_path / "a.json").stat().st_size


def test_choosing_again_draws_again_and_a_reload_continues_the_draws(tmp_path):
    learner = policies.DecoupledTsallisINF().start(3, seed=0)
    learner.observe(0, 0.0, probability=1 / 3)
    draws = np.array([learner.choose() for _ in range(4000)])
    for column, chance in zip(draws.T, (learner.p, learner.q)):
        np.testing.assert_allclose(np.bincount(column) / 4000, chance, atol=0.03)
    learner.save(tmp_path / "l.json")
    twin = load_learner(tmp_path / "l.json")
    assert [twin.choose() for _ in range(9)] == [learner.choose() for _ in range(9)]


def test_a_replayed_log_gives_the_same_learner():
    live, replayed = (policies.DecoupledExp3().start(3, 500, seed=0) for _ in range(2))
    for _ in range(50):
        query = live.choose()[1]
        replayed.observe(query, query / 2, probability=live.q[query])
        live.observe(query, query / 2)
    assert step(live, 20) == step(replayed, 20)


@pytest.mark.parametrize(
    ("query", "reward", "message"),
    [
        (0, float("nan"), "reward=nan"),
        (0, 1.5, r"reward=1.5.*\[0, 1\]"),
        (0, "1", "reward='1'"),
        (0, None, "reward=None"),
        (3, 1, "query=3.*0 to 2"),
        (-1, 1, "query=-1"),
        (0.5, 1, "query=0.5"),
        ([0, 1], [1, 1], "give 1"),
        (0, 1, "`choose` was not called.*probability="),
    ],
)
def test_a_refused_observation_changes_nothing(query, reward, message):
    learner, twin = (policies.DecoupledTsallisINF().start(3, seed=0) for _ in range(2))
    with pytest.raises(ValueError, match=message):
        learner.observe(query, reward)
    assert step(learner, 20) == step(twin, 20)


def test_a_reading_is_weighted_by_the_probability_given():
    policy = policies.DecoupledTsallisINF()
    learner = policy.start(3)
    learner.observe(0, 0.25, probability=0.5)
    learner.observe(1, 0.5, probability=0.1)
    expected = policy.distributions_at([1.5, 5, 0], t=3)
    np.testing.assert_allclose([learner.p, learner.q], expected, rtol=1e-11)

    policy = policies.DecoupledTsallisINF(queries=2)
    learner = policy.start(3)
    learner.observe([0, 2], [0, 0], probability=[0.5, 0.1])
    np.testing.assert_allclose(learner.p, policy.distributions_at([1, 0, 5], 2)[0])


@pytest.mark.parametrize("policy", EVERY[:3] + EVERY[4:9], ids=repr)
def test_giving_the_learners_own_probability_changes_nothing(policy):
    told, untold = policy.start(4, 1000, 0), policy.start(4, 1000, 0)
    for _ in range(4):
        arm = untold.choose()[1]
        told.observe(arm, 0.4, probability=told.q[arm])
        untold.observe(arm, 0.4)
    assert step(told, 5) == step(untold, 5)


def test_a_round_robin_log_finds_the_best_arm():
    rng, means = np.random.default_rng(0), [0.4, 0.2, 0.2, 0.2]
    for _ in range(10):
        learner = policies.DecoupledTsallisINF().start(4)
        for arm in list(range(4)) * 300:
            learner.observe(arm, rng.random() < means[arm], probability=1 / 4)
        assert learner.p.argmax() == 0


def test_a_probability_that_cannot_be_used_is_refused():
    learner = policies.DecoupledTsallisINF().start(3)
    for bad in 0, 1.5, float("nan"), [0.5, 0.5]:
        with pytest.raises(ValueError, match="probability"):
            learner.observe(0, 0.5, probability=bad)
    assert learner.round == 1
    learner = policies.DecoupledTsallisINF(observe_played=True).start(3)
    with pytest.raises(ValueError, match="observe_played=False"):
        learner.observe(0, 0.5, played=1, played_reward=1, probability=0.5)


def test_threads_take_turns():
    learner = policies.FollowTheLeader().start(20_000)  # so that a step takes a while

    def feed(arm):
        for _ in range(300):
            learner.observe(arm, arm % 2)
            assert learner.p.sum() == pytest.approx(1)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(feed, range(4)))
    assert learner.round == 1201
    assert list(learner._s.visits[:4]) == [300] * 4
    assert list(learner._s.sum[:4]) == [0, 300, 0, 300]


@dataclass(frozen=True)
class Tagged(policies.Uniform):
    tag: object = None


def test_a_nan_parameter_does_not_block_loading(tmp_path):
    Tagged(float("nan")).start(2).save(tmp_path / "l.json")
    assert load_learner(tmp_path / "l.json", Tagged(float("nan"))).round == 1
    with pytest.raises(ValueError, match="not the one"):
        load_learner(tmp_path / "l.json", Tagged(1.0))


def test_scratch_arrays_are_not_saved(tmp_path):
    for policy, names in (policies.DecoupledExp3S(2), ["w"]), (policies.Exp3(), ["log_w"]):
        policy.start(3, 1000).save(tmp_path / "l.json")
        assert list(json.loads((tmp_path / "l.json").read_text())["state"]) == names


def test_skip_counts_the_round_and_learns_nothing():
    learner = policies.GreedyRoundRobin().start(2)
    learner.skip()
    assert (learner.round, list(learner.p), learner.choose()[1]) == (2, [0.5, 0.5], 1)


def test_past_the_horizon_it_warns_once_and_goes_on():
    learner = policies.Exp3().start(2, 10)
    step(learner, 10)
    with pytest.warns(UserWarning, match="past the horizon") as caught:
        step(learner, 5)
    assert len(caught) == 1 and learner.round == 16


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[:-40], "cut short"),
        (lambda text: "[1]", "not a saved learner"),
        (lambda text: text.replace('"round": 1', '"round": 7'), "damaged"),
        (
            lambda text: text.replace('"format_version": 3', '"format_version": 4'),
            "upgrade",
        ),
    ],
)
def test_bad_files_are_refused(damage, message, tmp_path):
    path = tmp_path / "l.json"
    policies.Exp3().start(2, 10).save(path)
    path.write_text(damage(path.read_text()))
    with pytest.raises(ValueError, match=message):
        load_learner(path)


def test_a_file_resaved_by_an_editor_still_opens(tmp_path):
    path, learner = tmp_path / "l.json", policies.Exp3().start(2, 10)
    learner.save(path)
    path.write_text(
        json.dumps(json.loads(path.read_text()), indent=2), "utf-8-sig", newline="\r\n"
    )
    assert step(load_learner(path), 5) == step(learner, 5)


def test_a_failed_save_leaves_the_old_file(tmp_path, full_disk):
    path = tmp_path / "l.json"
    path.write_text("old")
    with pytest.raises(OSError, match="l.json.*No space"):
        policies.Exp3().start(2, 10).save(path)
    assert path.read_text() == "old" and list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize("order", [slice(None), slice(None, None, -1)])
def test_two_readings_of_one_arm_each_have_their_own_chance(order):
    rewards, chances = (0.2, 0.7, 0.5), (0.5, 0.1, 0.25)
    policy = policies.DecoupledTsallisINF(queries=3)
    learner = policy.start(4)
    learner.observe((1, 1, 2)[order], rewards[order], probability=chances[order])
    losses = np.array([0, 0.8 / 0.5 + 0.3 / 0.1, 0.5 / 0.25, 0]) / 3
    np.testing.assert_allclose(learner.p, policy.distributions_at(losses, 2)[0])

    averager = policies.FollowTheLeader(queries=3).start(4)
    averager.observe((1, 1, 2)[order], rewards[order], probability=chances[order])
    assert averager.p.argmax() == 2


def test_no_seed_is_a_fresh_one_that_is_saved(tmp_path):
    policy = policies.DecoupledTsallisINF()
    one, two = (policy.start(10) for _ in range(2))
    one.save(tmp_path / "saved")
    same = load_learner(tmp_path / "saved"), policy.start(10, seed=one.seed)
    choices = [[learner.choose() for _ in range(30)] for learner in (one, two, *same)]
    assert choices[0] == choices[2] == choices[3] != choices[1]


@pytest.mark.parametrize("queries", [1, 3])
def test_only_the_arms_asked_for_are_taken_even_after_a_restart(queries, tmp_path):
    learner = policies.DecoupledTsallisINF(queries=queries).start(9, seed=0)
    asked = np.atleast_1d(learner.choose()[1])
    learner.save(tmp_path / "saved")
    for twin in learner, load_learner(tmp_path / "saved"), copy.deepcopy(learner):
        with pytest.raises(ValueError, match="`choose` asked for.*probability="):
            twin.observe((asked + 1) % 9, [0.5] * queries)
        twin.observe(asked[::-1], [0.5] * queries)
        with pytest.raises(ValueError, match="`choose` was not called"):
            twin.observe(asked, [0.5] * queries)
        assert twin.round == 2


def test_the_played_arm_must_be_the_one_chosen():
    learner = policies.DecoupledTsallisINF(observe_played=True).start(3)
    play, query = learner.choose()
    with pytest.raises(ValueError, match="`choose` named arm"):
        learner.observe(query, 1, played=(play + 1) % 3, played_reward=1)


@pytest.mark.parametrize(
    "policy", [policies.DecoupledTsallisINF(), policies.DecoupledExp3(mu=1)], ids=repr
)
@pytest.mark.parametrize("fails", [[0.8, 0, 0], [1, 0, 0], [0, 0, 0.8], [0.8, 0.8, 0.8]])
def test_an_arm_is_judged_by_the_readings_that_arrive(policy, fails):
    means, rng = [0.4, 0.4, 0.8], np.random.default_rng(0)
    for seed in range(3):
        learner = policy.start(3, 3000, seed)
        for luck, failure in rng.random((3000, 2)):
            arm = learner.choose()[1]
            if failure < fails[arm]:
                learner.skip()
            else:
                learner.observe(arm, luck < means[arm])
        assert learner.p[2] > 0.55  # Algorithm 1's bonus keeps it far from 1


def test_a_late_reading_is_not_counted_on_top_of_its_stand_in():
    learner = policies.DecoupledTsallisINF(query="uniform").start(2, seed=0)
    asked = np.zeros(2)
    for _ in range(200):
        arm = learner.choose()[1]
        asked[arm] += 1
        if arm == 1:
            learner.skip()
        learner.observe(arm, 0.0, probability=0.5)
    assert np.abs(learner._s.L - 2 * asked).max() <= 2  # a loss weighs 2


@pytest.mark.parametrize("policy", [policies.UCB(), type("Mine", (policies.UCB,), {})()])
def test_an_interrupt_at_any_line_leaves_the_round_whole_or_not_begun(policy):
    learner = policy.start(3, seed=0)
    for line in range(1, 150):
        left = iter(range(line, -1, -1))

        def interrupt(frame, event, argument, left=left):
            if event == "line" and not next(left, 1):
                raise KeyboardInterrupt
            return interrupt

        before = sys.gettrace()
        try:
            sys.settrace(interrupt)
            learner.observe(learner.choose()[1], 0.5)
        except KeyboardInterrupt:
            pass
        finally:
            sys.settrace(before)
        assert learner._s.n.sum() == learner.round - 1
    assert 1 < learner.round < 150


@pytest.mark.parametrize("name", ["policy", "arms", "horizon", "seed"])
def test_what_start_was_given_cannot_be_changed(name):
    with pytest.raises(AttributeError, match=f"{name} is fixed"):
        setattr(policies.Uniform().start(2), name, 3)


def test_a_query_whose_round_a_late_reading_has_ended_cannot_be_skipped():
    learner = policies.DecoupledTsallisINF().start(2, seed=0)
    learner.choose()
    learner.skip()
    learner.observe(1 - learner.choose()[1], 0.5, probability=0.5)
    with pytest.raises(ValueError, match="hand late readings in before `choose`"):
        learner.skip()
    learner.choose()
    learner.skip()
    assert learner.round == 4


def test_readings_that_are_late_from_the_start_add_no_round():
    learner = policies.RoundRobin().start(2, seed=0)
    asked = []
    for _ in range(20):
        if len(asked) > 2:
            learner.observe(asked[-3], 0.5)
        asked.append(learner.choose()[1])
        learner.skip()
    assert (asked, learner.round) == ([0, 1] * 10, 21)


def test_a_subclass_of_the_learner_is_not_copied_as_a_bare_one():
    learner = policies.Uniform().start(2)
    mine = type("Mine", (type(learner),), {})(learner.policy, 2)
    with pytest.raises(TypeError, match="would be a bare Learner"):
        pickle.dumps(mine)

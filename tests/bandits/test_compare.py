"""`bandits.compare`: its tuning, its regrets, its shuffling, and what it shows."""

import shutil
import subprocess
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest

from bandits import compare, environments, figures, policies, simulate
from bandits._compare.entrants import at_step
from bandits._compare.shuffling import shuffled


@dataclass
class Stubborn:
    """A plain learner that plays one arm for ever."""

    arm: int = 0

    def start(self, arms, horizon, seed):
        return self

    def choose(self):
        return self.arm, self.arm

    def observe(self, query, reward):
        pass


@dataclass(frozen=True)
class Grudge(environments.Environment):
    """Arm 0 pays most and arm 2 is seen upside down. Looks at arm 1 spoil arm 0."""

    arms: int = 3

    def setup(self, horizon, rng):
        return {"looks": np.zeros(1)}

    @staticmethod
    def fill_means(s, t, mean, rng):
        mean[0], mean[1], mean[2] = 0.9 if s.looks[0] < 5 else 0.4, 0.6, 0.2

    @staticmethod
    def reward(s, t, arm, mean, u):
        return 0.2 if arm == 2 else mean

    @staticmethod
    def observation(s, t, played, queried, reward, u):
        return 1 - reward if queried == 2 else reward

    @staticmethod
    def react(s, t, played, queried):
        s.looks[0] += queried[0] == 1


FIXED = {
    "first": environments.Bernoulli([0.9, 0.8, 0.1]),
    "last": environments.Bernoulli([0.1, 0.8, 0.9]),
}


def means(final):
    return final.mean("replicate").to_pandas()


def test_a_learner_that_follows_a_switch_ranks_above_one_that_does_not():
    learners = {
        "follows": policies.GreedyRoundRobin(0.9),
        "slow": policies.DecoupledTsallisINF(),
    }
    world = environments.Piecewise([[0.9, 0.1], [0.1, 0.9]], shuffle=True)
    result = compare(learners, {"switch": world}, 2000, 8, steps=[1])
    runs = simulate(learners, world, 2000, 8, record="dynamic_regret")
    np.testing.assert_allclose(result.regret[0], runs.dynamic_regret.isel(round=-1))
    follows, slow = result.score().value.values
    assert 1 < follows < slow / 10


def test_an_adversary_is_scored_against_the_best_fixed_arm():
    class Trap(environments.Table):
        adversarial = True

    rewards = [[1, 0], [0, 1]] * 5
    regimes = {
        "ours": environments.LeaderTrap(),
        "marked": Trap(rewards),
        "unmarked": environments.Table(rewards),
    }
    result = compare({"fixed": Stubborn()}, regimes, 10, 2)
    assert means(result.regret).fixed.tolist() == [0, 0, 5]


def test_only_a_plain_corruption_is_scored_by_its_clean_gaps():
    class Marked(environments.Corrupted):
        adversarial = True

    class Moving(environments.Corrupted):
        @staticmethod
        def fill_means(s, t, mean, rng):
            mean[0], mean[1] = (0.9, 0.4) if t <= 4 else (0.4, 0.9)

    kinds = environments.Corrupted, Marked, Moving
    regimes = {kind.__name__: kind([0.9, 0.4], 100) for kind in kinds}
    result = compare({"fixed": Stubborn()}, regimes, 10, 2, shuffle=False)
    np.testing.assert_allclose(means(result.regret).fixed, [0, 10, 3], atol=1e-9)


def test_one_multiple_serves_all_regimes_unless_each_may_have_its_own():
    learners = {"fixed": Stubborn(), "tuned": lambda step: Stubborn(int(step) - 1)}
    options = {"steps": [1, 2, 3], "pilots": 2, "shuffle": False}
    common = compare(learners, FIXED, 50, 2, **options)
    assert common.steps.to_pandas().to_dict("list") == {"tuned": [2, 2]}
    np.testing.assert_allclose(means(common.regret), [[0, 5], [40, 5]], atol=1e-9)
    np.testing.assert_allclose(means(common.untuned), [[0, 0], [40, 40]], atol=1e-9)
    assert list(common.table().index) == ["fixed", "tuned (×2)"]
    own = compare(learners, FIXED, 50, 2, per_regime=True, **options)
    assert own.steps.values.ravel().tolist() == [1, 3]
    np.testing.assert_allclose(means(own.regret).tuned, 0, atol=1e-9)


def test_a_function_may_ask_which_regime_it_is_in():
    told = {"told": lambda step, regime: Stubborn(0 if regime == "first" else 2)}
    result = compare(told, FIXED, 10, 2, pilots=1, shuffle=False)
    np.testing.assert_allclose(result.regret, 0, atol=1e-9)
    assert (result.steps == 1).all()


def test_the_runs_that_tune_are_not_those_that_score():
    result = compare({"a": policies.TsallisINF()}, FIXED, 100, 4, steps=[1, 2], pilots=4)
    assert (result.trials.sel(step=1) != result.untuned).all()


@pytest.mark.parametrize(
    ("entered", "doubled"),
    [
        (policies.Exp3S(2, step=3), policies.Exp3S(2, step=6)),
        (policies.SlidingWindowUCB(100), policies.SlidingWindowUCB(200)),
        (policies.ChangeDetector(), policies.ChangeDetector(0.5)),
        (policies.GLRklUCB(), policies.GLRklUCB(exploration=0.5)),
        (policies.GreedyRoundRobin(0.5), policies.GreedyRoundRobin(0.25)),
    ],
)
def test_each_rival_has_a_step(entered, doubled):
    assert at_step(entered, 2) == doubled


@pytest.mark.parametrize(
    "world",
    [
        environments.Bernoulli([0.9, 0.6, 0.1]),
        environments.Corrupted([0.9, 0.6, 0.1], 3),
        environments.Piecewise([[0.9, 0.6, 0.1]] * 2),
        environments.Table([[0.9, 0.6, 0.1]] * 10),
    ],
)
def test_no_learner_gains_by_favouring_the_first_arm(world, tmp_path, monkeypatch):
    monkeypatch.setenv("BANDITS_CACHE", str(tmp_path))
    learners = {"first": Stubborn(), "in turn": policies.RoundRobin()}
    in_order = compare(learners, {"": world}, 10, 24, shuffle=False).regret[0].round(9)
    mixed = compare(learners, {"": world}, 10, 24).regret[0].round(9)
    assert [set(x) for x in in_order.values] == [{0}, {3.3}]
    assert [set(x) for x in mixed.values] == [{0, 3, 8}, {3.3, 3.6, 4.1}]


def test_shuffling_renames_the_arms_in_every_kernel():
    def final(policy, world):
        return simulate(policy, world, 300, 12, checkpoints=[300]).reward.values.ravel()

    # It moves to the upside-down arm once arm 0 is spoilt, in any order of the arms.
    greedy = policies.GreedyRoundRobin(0.01)
    np.testing.assert_allclose(
        final(greedy, shuffled(Grudge())), final(greedy, Grudge()), atol=3
    )
    stubborn = final(Stubborn(), shuffled(Grudge()))
    assert set(stubborn.round(6)) == {270, 180, 60}


def test_a_shuffled_world_is_still_stopped_if_its_rewards_leave_its_means():
    class Miser(environments.Bernoulli):
        @staticmethod
        def reward(s, t, arm, mean, u):
            return 0.0

    with pytest.raises(ValueError, match="means"):
        compare({"any": policies.Uniform()}, {"miser": Miser([0.9, 0.5])}, 5000, 1)


@pytest.fixture(scope="module")
def wide():
    names = ["<b>5% & $x_1$</b>", "Decoupled-Tsallis-INF, reduced variance"]
    learners = dict(zip(names, [policies.Uniform(), policies.FollowTheLeader()]))
    regimes = {
        f"Corrupted, C = {budget}": environments.Corrupted([0.9, 0.1], budget)
        for budget in (0, 1, 2, 300, 30_000)
    }
    return compare(learners, regimes, 40_000, 3)


def test_the_least_number_is_bold_and_names_stay_text(wide):
    table = wide.table()
    winners = means(wide.regret).to_numpy().argmin(axis=1)
    assert winners.tolist() == [1, 1, 1, 1, 0]
    page = table._repr_html_()
    assert page.count("<strong>") == table.to_latex().count(r"\textbf") == 5
    for column, row in enumerate(winners):
        assert f"<strong>{table.iloc[row, column]}</strong>" in page
    assert "<b>" not in page


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs TeX")
def test_the_table_fits_one_column_of_a_paper(wide, tmp_path):
    wide.table().to_latex(tmp_path / "table.tex")
    (tmp_path / "paper.tex").write_text(
        r"\documentclass{article}\usepackage{booktabs}\setlength{\textwidth}{234pt}"
        r"\begin{document}\noindent\input{table}\end{document}"
    )
    command = ["pdflatex", "-interaction=nonstopmode", "paper"]
    log = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert "Overfull" not in log.stdout


def test_a_learner_far_behind_does_not_flatten_the_others(tmp_path):
    learners = {name: Stubborn(arm) for arm, name in enumerate("abcd")}
    regimes = {"one": environments.Bernoulli([0.9, 0.89, 0.88, 0.1])}
    figure = compare(learners, regimes, 1000, 2, shuffle=False).figure()
    (ax,) = figure.axes
    assert 20 < ax.get_xlim()[1] < 25
    assert [text.get_text() for text in ax.texts] == ["800 →"]
    numbers = pd.read_csv(figures.save(figure, "far", folder=tmp_path).paths["csv"])
    assert dict(zip(numbers.series, numbers.x.round())) == {
        "a": 0,
        "b": 10,
        "c": 20,
        "d": 800,
    }


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"learners": [Stubborn()]}, "a dict"),
        ({"learners": {"class": Stubborn}}, r"such as `Mine\(\)`"),
        ({"regimes": {}}, "a dict"),
        ({"regimes": {"means": [0.1, 0.2]}}, "an environment"),
        ({"steps": []}, "steps"),
        ({"steps": [0, 1]}, "steps"),
        ({"pilots": 0}, "pilots"),
    ],
)
def test_bad_arguments_are_refused(change, message):
    arguments = {"learners": {"a": Stubborn()}, "regimes": FIXED, "horizon": 10}
    with pytest.raises(ValueError, match=message):
        compare(**arguments | change)


def test_a_learner_that_its_fields_do_not_describe_is_not_tuned_as_another():
    class Restarting(policies.DecoupledTsallisINF):
        def __init__(self, period=1000, **options):
            super().__init__(**options)
            self.period = period

    assert at_step(Restarting(), 2).step == 2
    with pytest.raises(ValueError, match="enter a function"):
        at_step(Restarting(period=50), 2)


def test_a_step_that_changes_nothing_is_refused_unless_there_is_no_regret_to_save():
    @dataclass
    class Stepped(Stubborn):
        step: float = 1.0

    def regret(arm):
        regimes = {"fixed": environments.Bernoulli([1, 0])}
        found = compare({"mine": Stepped(arm)}, regimes, 10, 2, pilots=1, shuffle=False)
        return float(found.regret.mean())

    assert regret(0) == 0
    with pytest.raises(ValueError, match="same regret at every `step`"):
        regret(1)

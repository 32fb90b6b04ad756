"""The numerics as they are compiled. Called from Python, they are plain Python."""

from types import SimpleNamespace

import numba
import numpy as np
import pytest
from scipy import special, stats

import bandits
from bandits._engine import draws, numerics, simplex

RNG = np.random.default_rng(0)
exp, log, draw = map(numba.njit, (numerics.exp, numerics.log, draws.draw))


@numba.njit
def sample(law, a, b, out, rng):
    for n in range(out.size):
        if law == 0:
            out[n] = bandits.uniform(rng)
        elif law == 1:
            out[n] = bandits.normal(rng)
        elif law == 2:
            out[n] = bandits.gamma(rng, a)
        else:
            out[n] = bandits.beta(rng, a, b)
    return out


def drawn(law, a=0, b=0, size=50_000):
    law = ["uniform", "norm", "gamma", "beta"].index(law)
    return sample(law, float(a), float(b), np.empty(size), np.array([7], np.uint64))


def test_exp_and_log_match_numpy():
    x = np.r_[RNG.uniform(-680, 680, 5000), RNG.normal(size=5000), 0]
    np.testing.assert_allclose([exp(v) for v in x], np.exp(x), rtol=1e-15)
    y = np.r_[np.exp(x), 1 + RNG.normal(size=100) * 1e-9]
    np.testing.assert_allclose([log(v) for v in y], np.log(y), rtol=1e-15)
    assert 0 < exp(-np.inf) < 1e-290 < 1e290 < exp(np.inf) < np.inf


@pytest.mark.parametrize("may_shift", [True, False])
def test_sparse_weights_are_right_however_many_weights_change(may_shift):
    log_w, memo = np.zeros(5), np.array([np.zeros(5), np.ones(5)])
    for _ in range(300):
        arms = RNG.choice(5, RNG.choice([0, 1, 1, 2, 5]), replace=False)
        log_w[arms] += RNG.normal(size=arms.size) * RNG.choice([1, 1000])
        expected = special.softmax(log_w)
        s = SimpleNamespace(log_w=log_w, **({} if may_shift else {"_is_users": True}))
        w, W = simplex.sparse_weights(s, memo)
        np.testing.assert_allclose(w / W, expected, rtol=1e-11, atol=1e-290)


@pytest.mark.parametrize("arms", [2, 31, 32, 33, 100, 3000])
def test_draw_inverts_the_distribution_function(arms):
    p = RNG.dirichlet(np.full(arms, 0.3))
    u = RNG.random(500)
    assert [draw(p, x) for x in u] == list(np.searchsorted(p.cumsum(), u, "right"))


def test_draw_never_returns_an_impossible_arm():
    p = np.r_[0, 0.5, 0.5 - 1e-12, np.zeros(70)]
    assert [draw(p, u) for u in (0.0, 1 - 2**-53)] == [1, 2]


def test_uniform_is_splitmix64_in_python_and_compiled():
    # The generator's published first output for the seed 0.
    assert draws.scramble(np.uint64(0), 1) == 0xE220A8397B1DCDAF
    rng = np.array([7], np.uint64)
    assert [bandits.uniform(rng) for _ in range(9)] == list(drawn("uniform", size=9))


@pytest.mark.parametrize(
    "law",
    [
        ("uniform",),
        ("norm",),
        *(("gamma", shape) for shape in (0.05, 0.9, 1, 2.5, 1e6)),
        *(("beta", *ab) for ab in [(0.3, 0.5), (1, 1), (0.05, 7), (4, 0.7), (3e5, 1e5)]),
    ],
    ids=str,
)
def test_draws_follow_scipys_laws(law):
    assert stats.kstest(drawn(*law), getattr(stats, law[0])(*law[1:]).cdf).pvalue > 1e-4


def test_draws_end_for_any_parameters():
    tiny = drawn("beta", 1e-300, 3e-300)  # a coin, since both gammas underflow
    assert set(tiny) == {0, 1} and tiny.mean() == pytest.approx(1 / 4, abs=0.01)
    for bad in 0, -1, np.nan, np.inf:
        assert np.isnan([drawn("gamma", bad, size=1), drawn("beta", 1, bad, size=1)]).all()

"""A user's kernel, and each helper that it calls, gives what it would give alone, or stops."""

import math

import numba
import numpy as np
import pytest

from bandits import environments


def first_mean(helper, checks=True):
    class World(environments.Bernoulli):
        checked = checks

        @staticmethod
        def fill_means(s, t, mean, rng):
            mean[:] = helper(t + 1)

    return World([0, 0]).sample(1, expected=True)[0, 0]


@pytest.mark.parametrize("checks", [True, False])
def test_a_helpers_declared_signature_is_kept(checks):
    def inverse(x):
        return x**-1

    assert first_mean(numba.njit("float64(float64)")(inverse), checks) == 0.5
    assert first_mean(numba.njit("int64(float64)")(inverse), checks) == 0


@pytest.mark.parametrize(
    ("helper", "message"),
    [
        (numba.njit(lambda n: n**-1), "negative power"),
        (numba.njit(lambda n: np.zeros(2)[n]), "past the end"),
        (lambda n: pow(n, -1), "negative power"),
        (lambda n: np.power(n, -1), "negative power"),
        (lambda n: (np.arange(1, 3) ** -2)[1], "negative power"),
        (lambda n: ((np.arange(2) + 1) ** -n)[1], "negative power"),
        (lambda n: (2 ** -np.arange(n))[1], "negative power"),
        (lambda n: (2 ** (1 - np.arange(6) // n))[5], "negative power"),
        (lambda n: (2 ** np.array([1, -n]))[1], "negative power"),
        (lambda n: (np.arange(3) ** (35 * n))[2], "has passed"),
        (lambda n: 1 / (1 << 32 * n), "has passed"),
        (lambda n: 1 / int(math.exp(50 * n)), "has passed"),
        (lambda n: int(np.uint8(n)) - int(np.uint8(3)), "unsigned"),
        (lambda n: -int(np.uint8(n)), "unsigned"),
        (lambda n: (np.arange(n) > 0).clip(0.1, 0.9)[1], "use `np.clip`"),
        (lambda n: 1 % (n - 2), "by 0"),
        (lambda n: 1 // (n - 2), "by 0"),
    ],
)
def test_what_python_would_not_give_is_refused(helper, message):
    with pytest.raises(ValueError, match=message):
        first_mean(helper)


@pytest.mark.parametrize("checks", [True, False])
def test_arithmetic_in_place_reads_the_old_values(checks):
    def centred(n):
        table = np.array([[0.25, 0.25], [0.75, 0.5]])
        table -= table[0]
        return table[1, 0]

    class Centred(environments.Bernoulli):
        """It makes no new array, so without checks it is first compiled as ours are."""

        checked = checks

        def setup(self, horizon, rng):
            return {"rows": np.array([[0.25, 0.25], [0.75, 0.5]])}

        @staticmethod
        def fill_means(s, t, mean, rng):
            rows = s.rows
            rows -= rows[0]
            mean[0] = rows[1, 0]

    assert first_mean(centred, checks) == centred(2) == 0.5
    assert Centred([0, 0]).sample(1, expected=True)[0, 0] == 0.5


@pytest.mark.parametrize("checks", [True, False])
@pytest.mark.parametrize("bounds", [(0.25, 0.75), (1, np.inf), (1.0, None), (1, 3)])
def test_clipping_whole_numbers_gives_what_numpy_gives(bounds, checks):
    low, high = bounds

    def halved(n):
        x = np.clip(np.arange(n), low, a_max=high)
        x[0] = x[0] / 2
        return np.sqrt(x)[0]

    assert first_mean(halved, checks) == halved(2)


@pytest.mark.parametrize("checks", [True, False])
def test_one_reading_has_no_variance(checks):
    class Spread(environments.Bernoulli):
        checked = checks

        @staticmethod
        def fill_means(s, t, mean, rng):
            x, square = s.table[0, 0], s.table[0, 1]
            mean[:] = abs(square - x * x)

    assert not Spread([0.3, 0.3 * 0.3]).sample(1, expected=True).any()


def test_an_overload_takes_the_place_of_its_stub():
    def stub(n):
        return 0.0

    numba.extending.overload(stub)(lambda n: lambda n: 0.5)
    assert first_mean(stub) == 0.5


def test_a_list_of_whole_numbers_does_not_round_a_fraction():
    def stored(n):
        scores = [0] * n
        scores[n - 1] = 1 / n
        return scores[1]

    def joined(n):
        scores = [1]
        scores += [0.5] * n
        return scores[1]

    for helper in stored, joined:
        with pytest.raises(ValueError, match="start the list with floats"):
            first_mean(helper)


def test_a_variable_that_has_no_value_yet_is_not_read_as_0():
    def after_loop(rounds):
        def last(n):
            for j in range(rounds):
                if j < n:
                    share = j / 4
            return share

        return last

    def once(n):
        if n == 1:
            eta = 0.5
        eta *= 2
        return eta

    assert first_mean(after_loop(3)) == 0.25
    for helper, name in (after_loop(0), "share"), (once, "eta"):
        with pytest.raises(ValueError, match=f"reads `{name}` before it has a value"):
            first_mean(helper)


def test_a_comprehension_may_reuse_the_name_of_a_loop_that_never_ran():
    def share(n):
        total = 0.0
        for j in range(n - 2):
            total += j
        return total + sum([j / 4 for j in range(n)])

    assert first_mean(share) == 0.25


@pytest.mark.parametrize(
    "helper",
    [
        lambda n: (1 / 2 ** (n - np.arange(3)))[0],
        lambda n: (2.0 ** -np.minimum(np.arange(3), n))[2],
        lambda n: (np.arange(3) ** n / 16)[2],
        lambda n: (0.25 * 2 ** ~(np.arange(3) > n - 1))[2],
    ],
)
def test_other_powers_of_arrays_are_numpys(helper):
    assert first_mean(helper) == helper(2) == 0.25


def test_an_array_of_whole_numbers_does_not_take_infinity():
    def least(n):
        best = np.zeros(n, np.int64)
        best[0] = np.inf
        return best[1]

    with pytest.raises(ValueError, match="has passed"):
        first_mean(least)


def test_an_output_may_be_an_input_too():
    def relative(n):
        x = np.array([0.5, 0.125])
        return np.sqrt(np.divide(x, x[:1], x), x)[1]

    def mixed(n):
        x = np.array([0.5, 0.25])
        np.dot(np.array([[0.0, 1.0], [1.0, 0.0]]), x, out=x)
        return x[1]

    for helper in relative, mixed:
        assert first_mean(helper) == helper(2) == 0.5


@pytest.mark.parametrize("checks", [True, False])
def test_a_division_is_exact(checks):
    assert first_mean(lambda n: int((n + 47) / 49) / 2, checks) == 0.5

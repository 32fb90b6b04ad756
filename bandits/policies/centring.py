"""The variant ``reduced_variance=True``: the centred estimate of a loss.

    ℓ̃_i = (ℓ_i − b_i)·1[i seen]/q_i + b_i,    b_i = ½ if q_i ≥ η p_i^(1−α), and otherwise 0.

That is the usual estimate of the loss ℓ_i − b_i, with b_i added back. It can be negative,
and the condition keeps it from raising any p_i by more than a constant factor. For the
coupled learner the condition reads p_i ≥ η², as in Zimmert & Seldin (JMLR 22(28), 2021).
For the decoupled one with α = ⅔ it reads q_i ≥ η²Z, where Z = Σ p_j^(2/3).

The policy doubles its own η.
"""

from math import sqrt

import numpy as np

from .._engine.binding import Binding
from .._engine.jit import only_with
from .._engine.numerics import Floats, Ints, State, Stream, exp, kernel, log
from .._engine.overrides import is_overridden, library_base


def wrap(inner: Binding, arms: int, horizon: int | None) -> Binding:
    if not inner.owner.reduced_variance:
        return inner
    has_state = {"L", "eta"} <= inner.values.keys()
    if is_overridden(inner.owner, "update") or not has_state:
        raise ValueError(
            "reduced_variance=True changes the library's estimate, and needs its `L` and "
            f"`eta`, but {type(inner.owner).__name__} has its own `update` or state: centre "
            "the loss in your `update`, and give step=2 for the doubled η."
        )
    distributions = inner.kernels["distributions"]
    update = inner.kernels["update"]
    is_coupled = library_base(inner.owner).coupled
    choose_centres = _coupled_centres if is_coupled else _decoupled_centres

    def with_centres(s: State, t: int, p: Floats, q: Floats, rng: Stream) -> None:
        distributions(s, t, p, q, rng)
        # A `distributions` that calls none of the library's is taken to use the printed η.
        eta = s.centre_eta[0] if s.centre_eta[0] else s.eta / sqrt(t)
        choose_centres(s, eta, p, q)

    def centred_update(s: State, t: int, seen: Ints, rewards: Floats, q: Floats) -> None:
        for n in range(seen.size):
            rewards[n] += s.centre[seen[n]]  # which takes b_i off the loss
        update(s, t, seen, rewards, q)
        for i in range(q.size):
            s.L[i] += s.centre[i]

    values = {"centre": np.zeros(arms), "centre_eta": np.zeros(1)}
    return inner.wrapped(values, distributions=with_centres, update=centred_update)


@only_with("centre_eta")
def note_step(s: State, eta: float) -> None:
    """Tell this variant the round's η, if it is turned on."""
    s.centre_eta[0] = eta


@kernel
def _coupled_centres(s: State, eta: float, p: Floats, q: Floats) -> None:
    for i in range(q.size):
        s.centre[i] = 0.5 if q[i] >= eta * eta else 0.0


@kernel
def _decoupled_centres(s: State, eta: float, p: Floats, q: Floats) -> None:
    if s.alpha == 2 / 3:  # cubing both sides spares a power
        for i in range(q.size):
            s.centre[i] = 0.5 if q[i] ** 3 >= eta**3 * p[i] else 0.0
    else:
        for i in range(q.size):
            s.centre[i] = 0.5 if q[i] >= eta * exp((1 - s.alpha) * log(p[i])) else 0.0

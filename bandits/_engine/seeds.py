"""Each replicate's own randomness: NumPy's ``SeedSequence(seed, spawn_key=(n, purpose))``.

NumPy takes as long to make one as we take for a hundred rounds. So `words` does the same
arithmetic for many replicates at once, and a test holds it to NumPy's bits.
"""

import random
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from .. import _checks

POLICY, INSTANCE, WORLD = range(3)  # the purposes
_LOW = 2**32 - 1
GENERATORS = (np.random.Generator, np.random.RandomState, random.Random)
GLOBAL_GENERATORS: dict[str, Any] = {
    "np.random": np.random.get_state.__self__,  # type: ignore[attr-defined]
    "random": random.getstate.__self__,  # type: ignore[attr-defined]
}


def generator(seed: int, replicate: int) -> np.random.Generator:
    """The one that an environment's `setup` draws its instance from."""
    seed, n = _checks.seed(seed), _checks.whole("replicate", replicate, 0, _LOW)
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(n, INSTANCE)))


def words(seed: int, replicates: Any, purpose: int, count: int) -> np.ndarray:
    """``generate_state(count, np.uint64)``, for one replicate or for an array of them."""
    seed = _checks.seed(seed)
    pool = np.random.SeedSequence(seed).pool.tolist()
    step = 4 * max(4, -(-seed.bit_length() // 32))  # how often the seed's words were hashed
    n = np.array(replicates, np.uint64) if np.ndim(replicates) else int(replicates)
    for word in n, purpose:
        for i in range(4):
            hashed = _hash(word, 0x43B0D7E5, 0x931E8875, step)
            mixed = (0xCA01F9DD * pool[i] - 0x4973F715 * hashed) & _LOW
            pool[i] = mixed ^ (mixed >> 16)
            step += 1
    halves = [_hash(pool[i % 4], 0x8B51F9DD, 0x58F38DED, i) for i in range(2 * count)]
    whole = [low | high << 32 for low, high in zip(halves[::2], halves[1::2])]
    return np.array(whole, np.uint64).T


def _hash(word: Any, start: int, factor: int, step: int) -> Any:
    constant = start * pow(factor, step, 2**32) & _LOW
    word = (word ^ constant) * (constant * factor & _LOW) & _LOW
    return word ^ (word >> 16)


def global_states() -> tuple[Any, int]:
    """Those of NumPy's and Python's own generators. Any draw from either moves it."""
    return np.random.get_state(), hash(random.getstate()[1])  # noqa: NPY002


@contextmanager
def global_states_kept() -> Iterator[None]:
    """Undo any seeding of those two generators."""
    numpys, pythons = np.random.get_state(), random.getstate()  # noqa: NPY002
    yield
    np.random.set_state(numpys)  # noqa: NPY002
    random.setstate(pythons)

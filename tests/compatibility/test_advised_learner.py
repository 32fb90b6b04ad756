"""A learner with a read-only array, that commit 38e0286 saved. Never rewrite its file."""

import json
from pathlib import Path

import numpy as np

from bandits import load_learner, policies

FILE = Path(__file__).parents[1] / "data" / "38e0286" / "learner-advised.json"


class Advised(policies.DecoupledTsallisINF):
    def setup(self, arms, horizon):
        advice = np.arange(arms) / arms
        advice.flags.writeable = False
        return super().setup(arms, horizon) | {"advice": advice}


def test_it_opens_whole():
    learner = load_learner(FILE, Advised())
    assert learner.round == 51
    assert learner.p.tolist() == json.loads(FILE.read_text())["coming"]["p"]

"""What `inspect` and `replay` print."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from bandits import __version__
from bandits.environments import Table

from .options import ADVICE, Request

_KINDS = {True: "coupled", False: "decoupled", None: "not stated"}
_GAINS = {"decoupling_gain": "best against best", "tsallis_gain": "like for like"}


def as_typed(message: object) -> str:
    """A message on one line, with its advice ready to paste."""
    return " ".join(ADVICE.sub(r"\1", str(message)).splitlines())


def as_text(label: str) -> str:
    """Keep a spreadsheet from running `label` as a formula, or splitting a row at it."""
    return re.sub(r"^(?=\s*[=+\-@]|\t)", "'", re.sub(r"[\r\n]+", " ", label))


def describe(file: str, table: Table, request: Request) -> dict[str, Any]:
    """How a file was read, fit for JSON."""
    means, names, rounds = table.rewards.mean(0), table.arm_names or (), len(table.rewards)
    return {
        "format": "decoupled-bandits trace",
        "format_version": 1,
        "library_version": __version__,
        "file": file,
        "read_as": request.notes,
        "warnings": [*map(as_typed, request.warnings)],
        "links": request.links,
        "rounds": rounds,
        "too_short": rounds == request.hold or rounds < max(10, 2 * table.arms),
        "arms": table.arms,
        "arm_names": names,
        "arm_means": means.tolist(),
        "best_fixed": {"channel": names[means.argmax()], "mean_reward": float(means.max())},
    }


def aligned(rows: Iterable[Sequence[object]]) -> str:
    cells = [[x if x.isprintable() else repr(x) for x in map(str, row)] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)


def _reading(found: dict[str, Any]) -> str:
    size = f"{found['rounds']:,} rounds × {found['arms']:,} channels"
    best = "{channel}, mean reward {mean_reward:.3f}".format(**found["best_fixed"])
    facts = {"File": found["file"], **found["read_as"], "Size": size, "Best fixed": best}
    return aligned(facts.items()) + "\n\n"


def inspection(found: dict[str, Any]) -> str:
    names, means = found["arm_names"], found["arm_means"]
    shown = sorted(np.argsort(np.negative(means), kind="stable")[:32])
    rows = [(n, names[n], f"{means[n]:.3f}") for n in shown]
    more = "\nThese are the best; --json has all." * (len(shown) < len(names))
    return _reading(found) + aligned([("Arm", "Channel", "Mean reward"), *rows]) + more


def _interval(x: dict[str, float], digits: str) -> str:
    return f"{x['value']:{digits}} [{x['low']:{digits}}, {x['high']:{digits}}]"


def ranking(found: dict[str, Any]) -> str:
    rows: list[Sequence[object]] = [("", "Policy", "Kind", "Mean reward", "Pseudo-regret")]
    for rank, row in enumerate(found["policies"], 1):
        name, kind = row["policy"] + " *" * bool(row["caveat"]), _KINDS[row["coupled"]]
        reward = _interval(row["mean_reward"], "z.3f")
        rows.append((rank, name, kind, reward, _interval(row["pseudo_regret"], "z,.1f")))
    ahead = sum(row["pseudo_regret"]["value"] < 0 for row in found["policies"])
    best = f"{found['best_fixed']['mean_reward']:.3f}"
    rows.insert(ahead + 1, ("", "Best fixed channel", "hindsight", best, 0))
    lines = [_reading(found) + aligned(rows), ""]
    for key, how in _GAINS.items():
        if gain := found[key]:
            lines.append(f"Gain from decoupling, {how}: {_interval(gain, '+z.3f')} a round")
            lines.append(f"  ({gain['decoupled']} over {gain['coupled']})")
    if not found["decoupling_gain"]:
        lines.append("To see the gain from decoupling, run a policy of each kind.")
    runs = f"{found['replicates']} runs (seed {found['seed']})"
    lines.append(f"Brackets are 95% intervals over {runs} on this one trace.")
    lines += [f"* {r['policy']}: {r['caveat']}" for r in found["policies"] if r["caveat"]]
    lines += [f"Not run, {label}: {why}" for label, why in found["skipped"].items()]
    if found["skipped"]:
        lines.append("If rows are delivery ratios, --hold 64 makes each last 64 rounds.")
    if found["too_short"]:
        lines.append("This ranking means nothing: too few rounds were measured.")
    return "\n".join(lines)

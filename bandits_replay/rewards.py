"""From measured values to rewards, with nothing changed in silence."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from bandits.environments import Table

from . import cells, source
from .cells import Floats, Ints, Mask
from .options import Request, flag


class Readings(NamedTuple):
    """Values in the file's own units, one row a round, with NaN where one is missing."""

    values: Floats
    names: list[str]  # one for each arm
    where: Callable[[int, int], str]  # the place in the file of a row and column
    without: Callable[[Mask], str] | None = None  # the advice that leaves out these bins
    arm: Ints | None = None  # for a capture, each bin's channel
    titles: Sequence[str] = ()  # what a long table calls its values


def table(readings: Readings, request: Request) -> Table:
    if (arms := len(readings.names)) < 2:
        raise ValueError(f"it has {arms} channel(s): a bandit needs at least 2.")
    values, kept = _complete(readings, request)
    capture = readings.arm is not None
    values = values if readings.arm is None else _average(values, readings.arm)

    def first(wrong: Mask) -> str:
        row, arm = divmod(int(wrong.argmax()), arms)
        column = int(np.argmax(readings.arm == arm)) if capture else arm
        return f"{readings.where(kept[row], column)}: the value {values[row, arm]:.10g}"

    # −∞ dB is how the tools print a power of zero.
    if (infinite := np.isposinf(values) if capture else np.isinf(values)).any():
        raise ValueError(f"{first(infinite)} is not finite: correct it or delete the line.")
    low, high = request.range or (0, 1)
    outside = (values < low) | (values > high)
    # A few values just outside, such as a delivery ratio of 1.01, are not another scale.
    other = outside.mean() > 0.1 or np.any(np.abs(values[outside] - 0.5) > 1)
    if not request.scaled and (capture or (other and not request.clip)):
        ways = _scales(values, request.better or ("lower" if capture else "higher"))
        raise ValueError(f"{first(outside)} is not a reward in [0, 1]: {ways}.")
    loss = [x for x in readings.titles or readings.names[:100] if cells.suggests(x, "loss")]
    if loss and not request.better:
        ways = "`--better lower` if it is one, or `--better higher`"
        raise ValueError(f"{cells.quote(loss[0])} sounds like a loss: add {ways}.")
    if request.threshold is None and outside.any():
        if not request.clip:
            raise ValueError(f"{first(outside)} is out of range: add `--clip`.")
        request.warn(f"Clipped {outside.sum():,} value(s), first at {first(outside)}.")
        np.clip(values, low, high, out=values)
    return _rewards(values, readings.names, request)


def _complete(readings: Readings, request: Request) -> tuple[Floats, Ints]:
    """The values with none missing, and the rows that they come from."""
    values, names, fill = readings.values, np.array(readings.names), request.missing
    missing, rows = np.isnan(values), np.arange(len(values))
    if not (count := missing.sum()):
        return values, rows
    where = readings.where(*divmod(int(missing.argmax()), values.shape[1]))
    if fill not in (None, "drop"):
        request.warn(f"Filled {count:,} missing value(s) with {fill:g}, first at {where}.")
        values[missing] = fill
        return values, rows
    kept, dead = rows[~missing.any(axis=1)], np.asarray(missing.all(axis=0))
    if fill and kept.size:
        request.warn(f"Dropped {len(rows) - len(kept):,} round(s), first at {where}.")
        return values[kept], kept
    worst = (request.range or _ends(values))[request.better == "lower"]
    ways = f"`--missing {worst:.10g}` to fill in the worst value"
    if kept.size:
        ways = f"`--missing drop` to drop such rounds, or {ways}"
    elif 0 < dead.sum() < len(dead) - 1:
        fix = readings.without(dead) if readings.without else flag("exclude", *names[dead])
        ways = f"{fix} to leave out what never has one, or {ways}"
    raise ValueError(f"{where} has no value ({count:,} missing in all): add {ways}.")


def _average(decibels: Floats, arm: Ints) -> Floats:
    """Each channel's bins, averaged in linear power."""
    if np.array_equal(arm, np.arange(len(arm))):
        return decibels
    linear, counts = decibels[:, np.argsort(arm, kind="stable")], np.bincount(arm)
    with np.errstate(divide="ignore", over="ignore"):
        np.power(10, np.divide(linear, 10, out=linear), out=linear)
        sums = np.add.reduceat(linear, counts.cumsum() - counts, axis=1)
        return np.round(10 * np.log10(sums / counts), 9)  # so −80 stays exactly −80


def _ends(values: Floats) -> tuple[float, float]:
    """A round range that holds the finite values."""
    finite = values[np.isfinite(values)] if np.isfinite(values).any() else np.zeros(1)
    low, high = np.floor(finite.min()), np.ceil(finite.max())
    usual = (ends for ends in [(0, 1), (0, 100)] if low >= 0 and high <= ends[1])
    return next(usual, (low, max(high, low + 1)))


def _scales(values: Floats, better: str) -> str:
    """Two ways to make rewards of these values."""
    (low, high), clip = _ends(values), " --clip" * bool(np.isinf(values).any())
    ramp = f"`--range {low:.0f} {high:.0f} --better {better}{clip}`"
    step = f"`--threshold {round(max(np.median(values), low), 2):.10g} --better {better}`"
    seen = f"Values run from {values.min():g} to {values.max():g}"
    return f"correct it, or add {ramp} or {step}, with your own numbers. {seen}"


def _rewards(rewards: Floats, names: list[str], request: Request) -> Table:
    """Scale the values in place, and hold each row."""
    lower, threshold = request.better == "lower", request.threshold
    if threshold is not None:
        request.notes["Rewards"] = f"1 at {threshold:g} or {request.better}, else 0"
        (np.less_equal if lower else np.greater_equal)(rewards, threshold, out=rewards)
    else:
        worst, best = sorted(request.range or (0, 1), reverse=lower)
        request.notes["Rewards"] = f"{worst:g} counts as 0 and {best:g} as 1"
        np.abs(np.subtract(rewards, worst, out=rewards), out=rewards)
        rewards /= abs(best - worst)
    hold, most = request.hold, source.MAX_CELLS // rewards.size
    if hold > most:
        raise ValueError(f"it gets too long: hold each row for at most {most:,} rounds.")
    if hold > 1:
        request.notes["Held"] = f"{len(rewards):,} rows, each for {hold:,} rounds"
        rewards = np.repeat(rewards, hold, axis=0)
    if bernoulli := hold > 1 if request.bernoulli is None else request.bernoulli:
        request.notes["Rewards"] += "; each round draws 0 or 1 with that chance"
    return Table(rewards, names, bernoulli)

"""Decide what each column of a table is: time, link, channel, value or none of these."""

import re
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pandas as pd

from . import cells
from .sheet import Sheet


class Roles(NamedTuple):
    """Column numbers. A wide table has no `channel`; a long one has one of `values`."""

    time: list[int]
    link: list[int]
    channel: int | None
    values: list[int]
    spare: list[int]  # those neither used nor ignored


def roles(sheet: Sheet) -> Roles:
    request, names = sheet.request, sheet.layout.names
    asked = {o: vars(request)[o] for o in ("channel_column", "value_column", "time_column")}
    given = {o: sheet.find(o, x) for o, x in asked.items() if x not in (None, "none")}
    channel, value, when = map(given.get, asked)
    link = [sheet.find("link_column", x) for x in request.link_column if x != "none"]
    every = {*range(len(sheet.columns))} - {sheet.find("ignore", x) for x in request.ignore}
    # A column with no name and no cells is only spacing.
    unnamed = [c for c in every if sheet.layout.width and not sheet.name(c)]
    idle = {c for c in unnamed if pd.isna(sheet.columns[c]).all()}
    free = sorted(every - idle - {value, *link, *named(sheet, every, "remark")})
    numbered = names and None not in map(cells.number, names[1:])
    if request.channel_column is None and not numbered:  # "channel,11,12" is a wide header
        sole = choices if len(choices := named(sheet, free, "choice")) == 1 else []
        channel = min(named(sheet, free, "channel") or sole, default=None)
    timed = {when, *named(sheet, free, "time", "index")}
    stamps = [c for c in free if c != channel and (c in timed or _dated(sheet, c))]
    if channel is request.channel_column is None and request.time_column != "none":
        channel = _unnamed_channel(sheet, free, stamps)
    ends = named(sheet, free, "sender") + named(sheet, free, "link")
    if not request.link_column:
        link = labelled(sheet, [c for c in ends if c not in (*stamps, channel)])
    free = sorted({*free} - {*stamps, *link, channel})
    if request.time_column != "none" and channel is None:
        stamps += _counters(sheet, free)
    elif request.time_column != "none" and not stamps and len(free) == 1 + (value is None):
        stamps = [c for c in free if not named(sheet, [c], "outcome")][:1]
    free = [c for c in free if c not in stamps]
    time = [] if request.time_column == "none" else _key(sheet, stamps)
    if channel is None and (value is not None or not request.channel_column):
        _check_wide(sheet, free, value)
    elif channel is not None:
        free = [_value(sheet, free) if value is None else value]
    return Roles(time, link, channel, free, sorted(every - {*time, *link, channel, *free}))


def named(sheet: Sheet, columns: Iterable[int], *roles: str) -> list[int]:
    """The columns whose names suggest one of `roles`."""
    names = {c: sheet.name(c) for c in columns if sheet.layout.names}
    vague = "", "t", "n", "i"  # these mean time only at the left edge
    found = (c for c, name in names.items() if cells.suggests(name, *roles))
    return [c for c in found if c == 0 or cells.plain(names[c]) not in vague]


def labelled(sheet: Sheet, columns: list[int]) -> list[int]:
    return [c for c in columns if cells.are_labels(sheet.columns[c])]


def _dated(sheet: Sheet, column: int) -> bool:
    head = sheet.columns[column][:9]
    return head.dtype == object and 2 * sum(map(cells.is_time, head)) > len(head)


def _key(sheet: Sheet, stamps: list[int]) -> list[int]:
    """The one to sort by, or a date and a clock. A time is preferred to an index."""
    if given := sheet.request.time_column:
        return [sheet.find("time_column", given)]
    dated = [c for c in stamps if _dated(sheet, c)]
    clocks = [c for c in dated if cells.CLOCK.fullmatch(str(sheet.columns[c][0]).strip())]
    timed = [c for c in named(sheet, stamps, "time") if c not in clocks]
    dates = [c for c in dated if c not in clocks] or (timed if clocks else [])
    if dates and not clocks and ":" not in str(sheet.columns[dates[0]][0]):
        clocks = [c for c in timed if c not in dated]  # such as an hour, as a number
    indices = sorted(stamps, key=lambda c: not sheet.name(c))
    return dates[:1] + clocks[:1] or timed[:1] or indices[:1]


def _counters(sheet: Sheet, free: list[int]) -> list[int]:
    """The columns at the edges that are times or indices by their numbers alone."""
    found, stems = [], [re.sub(r"[\d.]+", "0", sheet.name(c)) for c in free]
    for c, stem in dict([*zip(free[:2], stems), *zip(free[-1:], stems[-1:])]).items():
        if sheet.columns[c].dtype == object or (stem and stems.count(stem) > 1):
            continue  # ch11 beside ch12 is a channel, whatever it holds
        if len(x := sheet.numbers(c)) < 3 or not np.isfinite(x).all():
            continue
        steps, gaps = np.diff(x), np.diff(np.sort(x))
        even = gaps[0] > 0 and np.allclose(gaps, gaps[0], rtol=1e-6, atol=0)
        steady = np.all(steps >= 0) or np.all(steps <= 0)
        # A channel is most unlikely to be this regular by chance.
        moves = steady and np.count_nonzero(steps) >= max(7, len(x) / 20)
        orderly = moves or (even and len(x) >= (4 if x[0] == 0 else 8))
        rest = (sheet.columns[o] for o in free if o != c and o not in found)
        top = max((np.fmax.reduce(v) for v in rest if v.dtype != object), default=np.inf)
        whole = even and np.all(x % 1 == 0)
        counts = whole and gaps[0] == 1 and (x.min() in (0, 1) or orderly)
        apart = top <= 1 < x.max() or top <= 100 < x.min()  # from ratios, or from percent
        timely = whole or orderly or x.min() > 1e9 or (top < 0 and (even or steady))
        if counts or (apart and timely):
            found.append(c)
        elif orderly and sheet.request.time_column is None:
            ways = f"`--time-column {c + 1}` if it is one, or `--time-column none`"
            raise ValueError(f"{sheet.label(c)} changes as steadily as a time: add {ways}.")
    return found


def _unnamed_channel(sheet: Sheet, free: list[int], stamps: list[int]) -> int | None:
    """The column whose labels fill a grid with the times, once each, as channels do."""
    key = _key(sheet, stamps) or free[:1]
    others = [c for c in free if c not in stamps and c not in key]
    if len(others) != 2 - bool(sheet.request.value_column):
        return None
    frame = pd.DataFrame({c: sheet.columns[c] for c in key})
    when = frame.groupby(key, sort=False, dropna=False).ngroup().to_numpy()
    rounds, rows = when.max() + 1, len(when)
    for c in others:
        which, labels = pd.factorize(sheet.columns[c])
        grid = min(rounds, len(labels)) >= 2 and rows >= 0.75 * rounds * len(labels)
        names = labels.dtype == object or not np.any((labels > 0) & (labels < 1))
        enough = stamps or rows > 4 or labels.dtype == object or np.any(labels > 1)
        if grid and names and enough and len(pd.unique(when * rows + which)) >= 0.9 * rows:
            if all(pd.Series(sheet.columns[o]).isin([0, 1]).all() for o in others):
                ways = f"`--channel-column {c + 1}` or `--channel-column none`"
                raise ValueError(f"column {c + 1} may name a channel: add {ways}.")
            return c
    return None


def _value(sheet: Sheet, free: list[int]) -> int:
    usual = free if len(free) == 1 else named(sheet, free, "value")
    if len(usual) != 1:
        ways = [f"`--value-column {c + 1}` for {cells.quote(sheet.name(c))}" for c in free]
        fix = ", or ".join([*ways[:8], "`--channel-column none` if it is wide"])
        raise ValueError(f"it is unclear where this long table's values are: add {fix}.")
    return usual[0]


def _check_wide(sheet: Sheet, free: list[int], value: int | None) -> None:
    """Refuse columns that are one reading and what it is of, and not rival channels."""
    values = named(sheet, free, "outcome") if value is None else [value]
    if len(free) == 2 and len(sheet.lines) > 4 and not values and not sheet.request.scaled:
        small = [c for c in free if all(pd.to_numeric(sheet.columns[c], "coerce") <= 1)]
        values = small if labelled(sheet, [c for c in free if c not in small]) else []
    if value is not None or len(values) == 1 < len(free):
        labels = labelled(sheet, [c for c in free if c not in values])
        raise ValueError(
            f"{sheet.label(values[0])} seems to be each row's one reading, and a log of "
            "decisions cannot be replayed: if it is a scan of all channels, add `--channel-column "
            f"{[*labels, *free, 0][0] + 1}`; if each column is one, `--channel-column none`."
        )

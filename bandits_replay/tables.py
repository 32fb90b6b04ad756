"""Wide and long tables: pick out one link's records, and lay them out by round."""

import re

import numpy as np
import pandas as pd

from . import cells, columns, rounds, source, times
from .cells import Floats, Ints
from .columns import Roles
from .options import Request, flag
from .rewards import Readings
from .sheet import Sheet


def read(sheet: Sheet, request: Request) -> Readings:
    for name in filter(vars(request).get, ("channels", "channel_width")):
        raise ValueError(f"only a capture's bins can be grouped: remove {flag(name)}.")
    if (roles := columns.roles(sheet)).spare:
        request.notes["Not used"] = ", ".join(map(sheet.label, roles.spare))
    return (_wide if roles.channel is None else _long)(sheet, roles, request)


def _links(sheet: Sheet, roles: Roles, arm: Ints, seconds: Floats) -> tuple[Ints, int]:
    """Each row's link, and the chosen one. Columns that act as links join `roles.link`."""
    request, codes = sheet.request, np.zeros(len(arm), int)
    parts = [cells.labels(sheet.coded.get(c, sheet.columns[c])) for c in roles.link]
    for code, texts in parts:
        codes = pd.factorize(codes * len(texts) + code, sort=True)[0]
    if more := _unnamed_links(sheet, roles, codes * (arm.max() + 1) + arm, seconds):
        roles.link.extend(more)
        return _links(sheet, roles, arm, seconds)
    if not roles.link and request.link:
        raise ValueError("no column names links: remove `--link`, or give `--link-column`.")
    if not roles.link:
        return codes, 0
    _, first, counts = np.unique(codes, return_index=True, return_counts=True)
    names = [",".join(texts[code[row]] or "any" for code, texts in parts) for row in first]
    request.links = {names[n]: int(counts[n]) for n in np.argsort(-counts, kind="stable")}
    wanted = cells.plain(request.link or names[0] * (len(names) == 1))
    among = f"{len(names):,} link(s) in {' and '.join(map(sheet.label, roles.link))}"
    if wanted not in (plain := [*map(cells.plain, names)]):
        ways = " or ".join(flag("link", name) for name in [*request.links][:3])
        raise ValueError(
            f"it has {among}: choose one of those that bandits inspect lists, such as "
            f"{ways}. If they are not links, add `--link-column none`."
        )
    request.notes["Link"] = f"{wanted}, of {among}"
    return codes, plain.index(wanted)


def _unnamed_links(sheet: Sheet, roles: Roles, series: Ints, seconds: Floats) -> list[int]:
    """The columns whose labels take turns in each series. If in doubt, it only warns."""
    words = [c for c in roles.values if sheet.columns[c].dtype == object]
    spare, sure = words if roles.channel is None else roles.spare, dict[int, bool]()
    for c in [] if sheet.request.link_column else columns.labelled(sheet, spare):
        codes, labels = pd.factorize(sheet.columns[c], use_na_sentinel=False)
        if len(labels) > 1 and (cycles := np.bincount(series).max() / len(labels)) >= 2:
            at = np.argsort(seconds, kind="stable")[:10_000]  # the first rows are enough
            rows = pd.Series(codes[at]).groupby(series[at])
            stay, back = (rows.diff(n).dropna().eq(0).mean() for n in (1, len(labels)))
            # A measured number changes from line to line too; a link's name seldom does.
            name = labels.dtype == object or np.mean(np.diff(codes) == 0) > stay + 0.2
            if (turns := stay < 0.2 and back > 0.7) or (name and stay < 0.8):
                sure[c] = bool(turns and cycles >= 3) or c in words
    # Two rows of one time and series settle the doubt.
    if not sure or any(sure.values()) or pd.Index(seconds + 1j * series).has_duplicates:
        return [*sure]
    fix = flag("link_column", *(c + 1 for c in [*roles.link, *sure]))
    sheet.request.warn(f"If {sheet.label(min(sure))} names links, add {fix} to part them.")
    return []


def _wanted(names: list[str], request: Request) -> tuple[Ints, list[str]]:
    numbers = np.array([cells.hertz(re.sub(r"^\D+", "", name)) for name in names])
    menu = f"one of {', '.join(map(cells.quote, names[:32]))}, or a range of their numbers"
    only, out = request.matches(names, numbers, menu)
    names = [x for x, kept in zip(names, only & ~out) if kept]
    words = [x for x in names if not re.search(r"\d", x)]
    if odd := [x for x in words if len(names) > len(words) + 1 or cells.suggests(x, "sum")]:
        request.warn(f"If {odd[0]!r} is no channel, add {flag('exclude', *odd)}.")
    return np.flatnonzero(only & ~out), names


def _wide(sheet: Sheet, roles: Roles, request: Request) -> Readings:
    request.notes["Format"] = "wide table"
    clock, arm = times.read(sheet, roles.time), np.zeros(len(sheet.lines), int)
    link, chosen = _links(sheet, roles, arm, clock.seconds)
    free = [c for c in roles.values if c not in roles.link]
    wanted, names = _wanted([sheet.name(c) or str(n) for n, c in enumerate(free)], request)
    free = [free[n] for n in wanted]
    if (twice := pd.Index(names).duplicated()).any():
        c = free[twice.argmax()]
        raise ValueError(f"{sheet.label(c)} repeats a name: add `--ignore {c + 1}`.")
    sheet.keep(mine := link == chosen)
    at, _ = times.in_order(sheet, clock._replace(seconds=clock.seconds[mine]), arm[mine])
    return Readings(sheet.take(free, at), names, lambda t, j: sheet.where(at[t], free[j]))


def _long(sheet: Sheet, roles: Roles, request: Request) -> Readings:
    channel, (value,) = roles.channel or 0, roles.values
    request.notes["Format"] = f"long table by {sheet.label(channel)}"
    request.notes["Values"] = sheet.label(value)
    arm, names = cells.labels(sheet.coded.get(channel, sheet.columns[channel]))
    # A k7 file may give no channel, a list or a range, for a row that sums up several.
    ranges = bool(roles.link) and (len(names) == 1 or any(map(str.isdecimal, names)))
    vague = pd.Index(names, object).str.fullmatch(r"|\[.*\]" + r"|\d+-\d+" * ranges)[arm]
    if roles.link and 0 < vague.mean() < 1:
        request.warn(f"Left out {vague.sum():,} row(s) that name no one channel.")
        sheet.keep(~vague)
        return _long(sheet, roles, request)
    sheet.refuse(vague, channel, "is not one channel: a replay needs a row for each")
    clock = times.read(sheet, roles.time)
    link, chosen = _links(sheet, roles, arm, clock.seconds)
    order, seconds = times.in_order(sheet, clock, series := link * len(names) + arm)
    link, arm, tick = link[order], arm[order], clock.tick
    for c in columns.named(sheet, roles.spare, "round"):  # the file may number its rounds
        nth = pd.factorize(sheet.columns[c][order])[0].astype(float)
        if np.all(np.diff(nth) >= 0) and rounds.Records(nth, series[order], 0).period == 1:
            seconds, tick = nth, 0
    if (when := rounds.shared(seconds, link, arm, tick, mine := link == chosen)) is None:
        order, seconds, arm, mine = (x[mine] for x in (order, seconds, arm, mine))
        records = rounds.Records(seconds, pd.factorize(arm, sort=True)[0], tick)
        when = _rounds(sheet, roles, records, order)
    source.check_size(int(when.max()) + 1, len(names))
    rows = np.full((when.max() + 1, len(names)), -1)
    rows[when[mine], arm[mine]] = order[mine]
    wanted, names = _wanted(names, request)
    rows = rows[:, wanted]

    def where(t: int, j: int) -> str:
        line = sheet.lines[rows[t, j] if rows[t, j] >= 0 else order[np.argmax(when == t)]]
        return f"line {line}: in its round, channel {cells.quote(names[j])}"

    values = np.append(sheet.numbers(value), np.nan)[rows]
    return Readings(values, names, where, titles=[sheet.name(value)])


def _rounds(sheet: Sheet, roles: Roles, records: rounds.Records, order: Ints) -> Ints:
    """The round of each of one link's rows, which are in `order`."""
    if not records.periods.all():
        pair = records.periods.argmin()
        one, other = sheet.lines[order[[records.earlier[pair], records.later[pair]]]]
        raise ValueError(
            f"line {other}: line {one} has the same time and channel: delete one. If they are "
            "of two links, give `--link-column`. If the clock is coarse, add `--time-column none`."
        )
    request, alone = sheet.request, records.gaps.all()  # no two rows share a time
    decided = columns.named(sheet, range(len(sheet.columns)), "choice")
    counted = any(map(sheet.name, columns.named(sheet, roles.time, "index")))
    told = request.time_column == "none" or (request.keep_order and alone)
    when = records.untimed() if told or not roles.time else records.rounds()
    holes = (when.max() + 1) * records.k > len(when)
    log = alone and (decided or counted) or holes and (not roles.time or records.wander())
    if log and (not told or (decided and holes)):
        sure = decided or (holes and roles.time)
        scan = "" if sure else " If it is a scan, add `--time-column none`."
        raise ValueError(
            "it has one reading a round, as a log of decisions has: a replay needs every "
            f"channel's reward in every round.{scan}"
        )
    return when

"""Which round each record belongs to. A round holds each channel at most once.

Records come in time order. Pauses mark the rounds where they are plain to see, and
otherwise a round ends where the order in which the channels are scanned starts again.
"""

import numpy as np

from .cells import Floats, Ints, Mask


class Records:
    """Times, to within `tick`, and channels, numbered from 0 with none skipped."""

    def __init__(self, seconds: Floats, channel: Ints, tick: float) -> None:
        self.channel, self.tick, self.k = channel, tick, int(channel.max()) + 1
        order = np.argsort(channel.astype(np.min_scalar_type(self.k)), kind="stable")
        same = np.diff(channel[order]) == 0
        # Each pair of successive records of one channel, and the time between them.
        self.earlier, self.later = order[:-1][same], order[1:][same]
        self.periods = seconds[self.later] - seconds[self.earlier]
        self.period, self.gaps = self.periods.min(initial=np.inf), np.diff(seconds)
        # A burst ends at a pause of over half a period. The hour that spring skips is none.
        spring = (np.diff(np.floor(seconds / 3600)) == 2) & (self.period < 3600)
        self.bursts = np.r_[0, np.cumsum(self.gaps - 3600 * spring > self.period / 2)]

    def apart(self, rounds: Ints) -> int:
        """The fewest rounds between two records of one channel. It must not be 0."""
        return int((rounds[self.later] - rounds[self.earlier]).min(initial=len(rounds)))

    def plain(self) -> bool:
        """Whether the pauses between bursts are plainly longer than the gaps within."""
        pause = np.diff(self.bursts) > 0
        return self.gaps[pause].min() > 2 * self.gaps[~pause].max(initial=0) + self.tick

    def scans(self, first: int | None = None) -> Ints:
        """The fewest rounds that one order of scanning, from channel `first`, explains."""
        count, k = len(self.channel), self.k
        since = np.zeros(count, int)
        since[self.later] = self.earlier + 1
        ends = np.flatnonzero(np.arange(count) + 1 - np.maximum.accumulate(since) == k)
        cycles = [self.channel[n + 1 - k : n + 1] for n in ends[:: len(ends) // 4 + 1]]
        start = self.channel[0] if first is None else first
        orders = [np.roll(x, -np.argmax(x == start)) for x in cycles]
        orders = [np.arange(k)] * (first is None or not orders) + orders
        # So long a gap holds a whole scan, unless the very next channel follows it.
        long = self.gaps > np.quantile(self.periods, 0.25) + self.tick if count > k else 0
        steps = (np.diff(np.argsort(x)[self.channel]) for x in orders)
        found = [np.r_[0, np.cumsum((x <= 0) | (long & (x > 1)))] for x in steps]
        if first is None and self.apart(shuffled := np.arange(count) // k):
            found.append(shuffled)  # every scan has an order of its own
        return min(found, key=lambda rounds: rounds[-1])

    def rounds(self, first: int | None = None) -> Ints:
        """Each record's round. A capture, whose order is fixed, names its `first` hop."""
        bursts = self.bursts
        apart, sizes = self.apart(bursts), np.bincount(bursts)
        if apart and sizes.min() == self.k:
            return bursts
        scans = self.scans(first)
        holes = (np.bincount(scans)[1:-1] < self.k).any()
        agree = np.diff(bursts)[np.diff(scans) > 0].all()  # every scan ends at a pause
        # A capture's clock may tick in the middle of a sweep.
        straddled = not agree and self.channel[0] == 0 and scans[-1] <= bursts[-1]
        if apart != 1 or (first is not None and (straddled or sizes.max() < self.k)):
            return scans
        likelier = self.plain() or bursts[-1] <= scans[-1] or (agree and holes)
        # A full grid is no accident, if the pauses would cut it into many more rounds.
        return bursts if likelier and (holes or bursts[-1] < 1.5 * scans[-1] + 2) else scans

    def wander(self) -> bool:
        """Whether records come singly and any channel may be next, as decisions do."""
        grouped = self.apart(self.bursts) and len(self.gaps) > 1.2 * self.bursts[-1]
        soon = np.mean(self.gaps > 0) > 0.9 and self.period < 1.5 * np.median(self.gaps)
        return bool(soon and not (grouped and self.plain()))

    def cycle(self) -> int:
        """The length of a scan that visits some channels more than once, or 0."""
        x = self.channel
        n = np.diff(np.flatnonzero(x == np.bincount(x).argmin())).max(initial=0)
        repeats = self.k < n <= len(x) / 2 and np.array_equal(x[n:], x[:-n])
        return n if repeats and not self.apart(self.bursts) else 0

    def untimed(self) -> Ints:
        """Rounds from the records' order alone: scans, or else each channel's nth row."""
        counts, scans = np.bincount(self.channel), self.scans()
        grouped = np.count_nonzero(np.diff(self.channel)) == self.k - 1
        if not grouped and (np.ptp(counts) or scans[-1] + 1 < 1.5 * counts[0]):
            return scans
        if np.ptp(counts):
            raise ValueError("it is unclear which of its rows are absent: give times.")
        return np.argsort(np.argsort(self.channel, kind="stable")) % counts[0]


def shared(seconds: Floats, link: Ints, arm: Ints, tick: float, mine: Mask) -> Ints | None:
    """Rounds common to all links, if they have any. They place a link's sparse rows."""
    if not link.any():  # the usual file, a full snapshot at each time, needs no search
        when = np.cumsum(np.diff(seconds, prepend=seconds[0]) > 0).astype(int)
        return when if np.all(when * (arm.max() + 1) + arm == np.arange(len(arm))) else None
    series, visit = link * (arm.max() + 1) + arm, np.diff(arm, prepend=-1) != 0
    records = Records(seconds, series, tick)
    scans = Records(seconds[visit], arm[visit], tick).scans()[np.cumsum(visit) - 1]
    for rounds in records.bursts, scans:
        few = records.apart(rounds) and rounds[-1] + 1 <= 1.25 * np.bincount(series).max()
        # Links that are never heard together, or only on one channel a round, share none.
        together = few and np.isin(rounds[mine], rounds[~mine]).mean() > 0.5
        if together and not Records(seconds, link, tick).apart(rounds):
            return rounds
    return None

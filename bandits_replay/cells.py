"""What cells hold, and what a column's name says that the column holds."""

import math
import re
import unicodedata

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Mask = NDArray[np.bool_]

_NUMBER = re.compile(r"[-+]?((\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?|inf|infinity)", re.ASCII)
_MISSING = re.compile(r"|-|-?nan(\(ind\))?|#?n/?a|null|none|-?1\.#(r|io|ind|qnan)\d*")
_WORDS = {"true": 1.0, "false": 0.0, "-1.#j": -math.inf, "1.#j": math.inf}  # Windows' ∞

# 1,234 and 1.234: a fraction in one country and over a thousand in another.
GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
CLOCK = re.compile(r"(\d{1,7}):(\d\d)(?::(\d\d))?(?:[.,](\d+))? ?(?:([ap])m)?", re.I)
DATE = re.compile(
    r"(?!\w\w(?:-\w\w){5}|\d+(?:\.\d+){3}$)"  # MAC and IP addresses start as dates do
    r"\d{1,4}([-/.]) ?\d\d?\1 ?\d{1,4}|\d{8}[T_]\d|\d\d?\.?[- ][a-z]{3,9}[-,. ]+\d\d"
    r"|([a-z]{3,9},? )?(\d\d? )?(jan|feb|ma[ry]|apr|ju[nl]|aug|sep|oct|nov|dec)[a-z]{0,6}\.? +"
    r"(\d\d?,? +)?\d\d\d?\d?(:|(?<=\d{4}))",
    re.I,
)

_ROLES = {
    "time": r"(.* )?(time|timestamp|date|datetime|epoch|elapsed|zeit|zeitstempel|uhrzeit"
    r"|datum|temps|heure|fecha|hora|tiempo)( \D*)?|(t|ts|utc|unix|seconds?|secs?|minutes?"
    r"|hours?|days?|ms)( (s|ms|us|ns|sec|min|h))?",
    "index": r"(index|idx|id|row|round|step|sample|slot|timeslot|timestep|seq|sequence|sweep"
    r"|frame|packet|snapshot|trial|iteration|tick|asn|no|nr|n|i)( (id|no|nr|num|number|index))?"
    r"|unnamed 0|",
    "round": r"(round|sweep|scan|snapshot|cycle|transaction)( (id|no|nr|number|index))?",
    "channel": r"(channels?|chan|ch|arm|band|freq|frequency|kanal|canal)"
    r"( (id|no|nr|number|name|index|[kmg]?hz))?",
    "value": r"value|reward|pdr|prr",
    "outcome": r"(.* )?(reward|payoff|outcome|feedback)|value|pdr|prr|success|ack|gain|won|r t",
    "choice": r"(\D* )?(action|choice|chosen|selected|played|pick(ed)?|pulled|decision)( \D*)?",
    "sender": r"(src|source|sender|transmitter|from|node)( (id|mac|addr|node))?|tx (id|node)",
    "link": r"(link|dst|dest|destination|receiver|to|neighbou?r|peer|device|mac|sensor|mote)"
    r"( (id|name|mac|addr|address|node))?|rx (id|node)",
    "remark": r"(notes?|remarks?|comments?|description|bemerkung(en)?|kommentar)",
    "sum": r"all|total|sum|mean|average|avg|median|max(imum)?|min(imum)?|best",
    "loss": r"(.* )?(loss|losses|lost|errors?|occupancy)(\d+| .*)?|per|ber",
}


def plain(cell: object) -> str:
    return unicodedata.normalize("NFKC", str(cell)).strip().lower().replace("−", "-")


def number(cell: object) -> float | None:
    """The cell's value, with either decimal mark; NaN if missing; None if it is text."""
    text = plain(cell)
    if _NUMBER.fullmatch(text):
        return float(text.replace(",", "."))
    return math.nan if _MISSING.fullmatch(text) else _WORDS.get(text)


def hertz(cell: object) -> float:
    """A number such as 200000, 200k or 0.2 MHz; or NaN."""
    found = re.fullmatch(r"(\d*\.?\d+(?:e\+?\d+)?) ?([kmg]?)(?:hz)?", plain(cell))
    return float(found[1]) * 1000 ** " kmg".index(found[2] or " ") if found else math.nan


def is_time(cell: object) -> bool:
    return bool(DATE.match(text := str(cell).strip()) or CLOCK.fullmatch(text))


def suggests(name: str, *roles: str) -> bool:
    """Whether a column's name is a usual one for any of `roles`."""
    spaced = re.sub("(?<=[a-z])(?=[A-Z][a-z])", " ", name)
    words = " ".join(re.findall(r"[^\W_]+", plain(spaced))) or name.strip("#")
    return any(re.fullmatch(_ROLES[role], words) for role in roles)


def empty(values: np.ndarray) -> Mask:
    if values.dtype != object:
        return pd.isna(values)
    return np.array([not x.strip() if type(x) is str else x != x for x in values], bool)


def are_labels(values: np.ndarray) -> bool:
    """Whether a column holds words or whole numbers, as the names of things are."""
    if values.dtype == object:
        return any(number(str(x).strip(" %")) is None for x in values[:9])
    return values.dtype.kind != "f" or not np.any(np.modf(values)[0] > 0)


def labels(values: np.ndarray) -> tuple[Ints, list[str]]:
    """Each row's label, and the labels in natural order. Case and spaces do not count."""
    codes, distinct = pd.factorize(values, use_na_sentinel=False)
    texts = ["" if pd.isna(cell) else str(cell).strip() for cell in distinct]
    texts = [re.sub(r"^\[?(\d+)(\.0+)?\]?$", r"\1", text) for text in texts]
    spelling = {plain(text): text for text in sorted(texts)}

    def natural(name: str) -> list[str | float]:
        parts = re.split(r"(\d+(?:\.\d+)?)", name)
        return [float(x) if n % 2 else x for n, x in enumerate(parts)]

    order = pd.Index(sorted(spelling, key=natural))
    return order.get_indexer([*map(plain, texts)])[codes], [spelling[x] for x in order]


def quote(cell: object) -> str:
    text = "" if pd.isna(cell) else str(cell).strip()
    return repr(text if len(text) <= 40 else text[:39] + "…")

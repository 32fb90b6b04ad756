"""Turn a rendered page's mentions of results, figures, claims and papers into links.

A wrong link is worse than none, so a number that may be another work's is left alone.
"""

import re
from collections.abc import Callable, Iterator
from typing import Any

from bs4 import BeautifulSoup

from .results import PAPERS, TOPICS

_KEYS = {"ams": "avner2012", "rs": "rouyer2020"}
_NAMES = {
    "ams": r"Avner, Mannor,? (?:&|and) Shamir|Avner et al\.|\bAMS\b",
    "rs": r"Rouyer (?:&|and) Seldin|\bRS\b",
}
_PAPER = "|".join(_NAMES.values())
_YEAR = r"(?:,? \(?20(?:12|20)\)?)?"
_OWN = re.compile(rf"(?:{_PAPER}){_YEAR}")
_NUMBER = r"\d+(?!\d|\.\d)"
_KIND = r"Theorem|Lemma|Corollar(?:y|ie)"
_MENTION = re.compile(
    rf"\b(?:(?P<one>{_KIND})\s{_NUMBER}"
    rf"|(?P<many>{_KIND})s\s{_NUMBER}(?:(?:,\s|,?\s(?:and|or|to)\s|–){_NUMBER})*)"
)
_PAPER_BEFORE = re.compile(rf"({_PAPER}){_YEAR}(?:['’]s?|,)?\s$")
_PAPER_AFTER = re.compile(rf"(?:\sof\s|\sin\s|\s\()({_PAPER})")
_JOINED = re.compile(r",\s|,?\s(?:and|or)\s")
# Signs of some other work: anywhere earlier in the paragraph, just before, and just after.
_CITATION = re.compile(r"\bet al\b|\b(?:19|20)\d\d\b|[A-Z]\w+ & [A-Z]")
_OWNER_BEFORE = re.compile(r"(?:[A-Z]\w+['’]s?|\b(?:[Tt]heir|[Hh]is|[Hh]er|[Ii]ts))\s$")
_OWNER_AFTER = re.compile(rf"\s(?:of|in)\s(?!{_KIND}|Algorithm)[A-Z]")

# The inside of a highlighted listing. These hold most of a page's tags, and get no links.
_LISTING = re.compile(r'(?s)(?<=<div class="highlight"><pre>).*?(?=</pre>)')
_ASIDE = "<!--listing-->"
_BLOCKS = ["p", "li", "td", "th", "dd", "dt", "figcaption"]
_UNLINKED = {"a", "code", "pre", "summary", "svg", "script", "style", "label", "button"}
_UNLINKED |= {f"h{level}" for level in range(1, 7)}

Span = tuple[int, int, str]


def mentions(text: str, paper: str | None) -> Iterator[Span]:
    """Where a paragraph names a result, with its anchor. `paper` is the page's own."""
    last_end, last_named = 0, None
    for match in _MENTION.finditer(text):
        before, after = text[: match.start()], text[match.end() :]
        named = _PAPER_BEFORE.search(before) or _PAPER_AFTER.match(after)
        if not named and _JOINED.fullmatch(before[last_end:]):
            named = last_named
        last_end, last_named = match.end(), named
        if not named and _is_another_works(before, after):
            continue
        kind = (match["one"] or match["many"]).lower().replace("ie", "y")
        numbers = list(re.finditer(r"\d+", match[0]))
        owners = [_paper(named[1])] if named else _owners(kind, numbers, text, paper)
        for n, number in enumerate(numbers):
            anchors = [a for p in owners if (a := f"{p}-{kind}-{number[0]}") in TOPICS]
            if len(anchors) == 1:
                start = match.start() + (number.start() if n else 0)
                yield start, match.start() + number.end(), anchors[0]


def _paper(name: str) -> str:
    return next(paper for paper, names in _NAMES.items() if re.fullmatch(names, name))


def _is_another_works(before: str, after: str) -> bool:
    sentence = re.split(r"(?<!\bal)\.\s", after)[0]
    cited = _CITATION.search(_OWN.sub("", before + sentence))
    return bool(cited or _OWNER_BEFORE.search(before) or _OWNER_AFTER.match(after))


def _owners(kind: str, numbers: list[Any], text: str, paper: str | None) -> list[str]:
    """The papers that an unqualified mention could mean."""
    owners = [p for p in PAPERS if all(f"{p}-{kind}-{n[0]}" in TOPICS for n in numbers)]
    only_its_own = all(_paper(name) == paper for name in re.findall(_PAPER, text))
    return [paper] if paper in owners and only_its_own else owners


def add(html: str, paper: str | None, url: Callable[[str], str | None]) -> str:
    """Link a page's body. `url` gives the address of an anchor, if the book has it."""
    listings = iter(_LISTING.findall(html))
    soup = BeautifulSoup(_LISTING.sub(_ASIDE, html), "html.parser")
    _mark_statements(soup)
    for code in soup.find_all("code"):
        if _linkable(code) and (href := url(code.get_text())):
            code.wrap(soup.new_tag("a", href=href))
    abbreviations: set[str] = set()
    for block in soup.find_all(_BLOCKS):
        if block.find_parent(class_="citation"):
            continue
        pieces = [s for s in block.strings if s.find_parent(_BLOCKS) is block]
        text = "".join(pieces)
        statement = block.find_parent(class_="statement")
        spans = [
            (start, end, href)
            for start, end, anchor in (
                *mentions(text, paper),
                *_papers(text, abbreviations),
            )
            if (href := url(anchor)) and not (statement and statement["id"] == anchor)
        ]
        _wrap(soup, pieces, sorted(spans))
    return re.sub(_ASIDE, lambda _: next(listings), str(soup))


def _papers(text: str, abbreviations: set[str]) -> Iterator[Span]:
    """Where a paragraph names a paper. An abbreviation counts once a page."""
    for match in re.finditer(rf"(?:{_PAPER})(?!\s(?:{_KIND}))", text):
        if match[0] not in abbreviations:
            yield match.start(), match.end(), _KEYS[_paper(match[0])]
        if match[0].isupper():
            abbreviations.add(match[0])


def _mark_statements(soup: Any) -> None:
    """Move an anchor that stands alone onto the quotation after it, or close it up."""
    for anchor in soup.select("p > a[id]:empty:only-child"):
        paragraph = anchor.parent
        if paragraph.get_text().strip():
            continue
        following = paragraph.find_next_sibling()
        if len(soup.find_all(id=anchor["id"])) > 1:  # a heading of the same name has it
            paragraph.decompose()
        elif following and following.name == "blockquote":
            following.attrs |= {"id": anchor["id"], "class": ["statement"]}
            paragraph.decompose()
        else:
            paragraph["class"] = ["anchor"]


def _linkable(node: Any) -> bool:
    return not any(
        parent.name in _UNLINKED or "math" in parent.get("class", ())
        for parent in node.parents
    )


def _wrap(soup: Any, pieces: list[Any], spans: list[Span]) -> None:
    """Link the spans of the pieces' joined text that lie within one piece of prose."""
    offset = 0
    for piece in pieces:
        own = [
            span for span in spans if offset <= span[0] and span[1] <= offset + len(piece)
        ]
        if own and _linkable(piece):
            parts, done = [], 0
            for start, end, href in own:
                link = soup.new_tag("a", href=href, attrs={"class": "mention"})
                link.string = piece[start - offset : end - offset]
                parts += [piece[done : start - offset], link]
                done = end - offset
            piece.replace_with(*parts, piece[done:])
        offset += len(piece)

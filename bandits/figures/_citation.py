"""BibTeX and LaTeX for a figure, from its record."""

from typing import Any

from .._latex import escape

_BOOK = "Decoupled Bandits: An Executable Companion"
_AUTHOR, _YEAR = "The decoupled-bandits contributors", 2026


def _key(record: dict[str, Any]) -> str:
    """Only the book's figure at its published parameters has the plain key."""
    published = record["notebook"] and not record.get("changed") and not record["draft"]
    suffix = "" if published else f"-{record['data_sha256'][:8]}"
    return f"decoupled-bandits:{record['id']}{suffix}"


def bibtex(record: dict[str, Any]) -> str:
    name = f"Figure {escape(record['id'])}"
    version = f"version {record['versions']['decoupled-bandits']}"
    fields = {"title": f"{{{escape(record['title'])}}}"}
    if record["notebook"]:
        fields.update(author=f"{{{_AUTHOR}}}", year=str(_YEAR))
        where = rf"{name} in \emph{{{_BOOK}}}, {version}"
        if record["commit"]:
            where += f", commit {record['commit'][:10]}" + " with changes" * record["dirty"]
    else:  # someone else's figure: its author and year are theirs to add
        where = f"{name}, made with decoupled-bandits {version}"
    fields["howpublished"] = where + ", draft" * record["draft"]
    changes = ", ".join(f"{n} = {v}" for n, v in record.get("changed", {}).items())
    notes = [
        changes and f"Not the published figure: rebuilt with {changes}",
        record["shows"] and f"Shows {record['shows']}",
        f"Data checksum {record['data_sha256'][:8]}",
    ]
    fields["note"] = escape(". ".join(filter(None, notes)))
    lines = "".join(f"  {field} = {{{value}}},\n" for field, value in fields.items())
    return f"@misc{{{_key(record)},\n{lines}}}\n"


def latex(record: dict[str, Any]) -> str:
    origin = "Adapted from" if record.get("changed") else "From"
    credit = f"\n    {origin}~\\cite{{{_key(record)}}}, CC~BY~4.0."
    caption = escape(record["caption"]) + (credit if record["notebook"] else "")
    kind = "figure*" if record["inches"][0] > 5 else "figure"  # across two columns
    return (
        f"\\begin{{{kind}}}\n"
        "  \\centering\n"
        f"  \\includegraphics[width=\\linewidth]{{{record['id']}.pdf}}\n"
        f"  \\caption{{{caption}}}\n"
        f"  \\label{{fig:{record['id']}}}\n"
        f"\\end{{{kind}}}\n"
    )

"""Save a figure with all that a reader needs to cite it and to check it."""

import base64
import html
import io
import json
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import matplotlib as mpl
from matplotlib.figure import Figure

from .. import _checks, _files
from . import _citation, _numbers, _record
from ._record import provenance

__all__ = ["Saved", "provenance", "save"]

# With these settings and no dates, the same figure is the same bytes every time.
_RC: Any = {"svg.hashsalt": "bandits", "svg.fonttype": "path", "pdf.fonttype": 42}
_METADATA: dict[str, dict[str, Any]] = {
    "png": {"Software": None},
    "pdf": {"CreationDate": None, "Creator": None, "Producer": None},
    "svg": {"Date": None, "Creator": None},
}


@dataclass(frozen=True, repr=False)
class Saved:
    """What `save` wrote. In a notebook it shows as the figure and its caption.

    Attributes:
        record: The contents of the JSON file.
        paths: Each file, by its extension.
    """

    record: dict[str, Any]
    paths: dict[str, Path]

    @property
    def bibtex(self) -> str:
        """The BibTeX entry. It tells a rebuilt figure from the published one."""
        return _citation.bibtex(self.record)

    @property
    def latex(self) -> str:
        """A LaTeX figure that includes the PDF, with the caption. It needs graphicx."""
        return _citation.latex(self.record)

    def __repr__(self) -> str:
        return f"Figure {self.record['id']}: {self.record['caption']}"

    def _ipython_display_(self) -> None:
        from IPython.display import publish_display_data as publish

        record = self.record
        png = base64.b64encode(self.paths["png"].read_bytes()).decode()
        shown = {"width": round(record["inches"][0] * 110), "alt": record["alt"]}
        name = f"Figure {record['id']}"
        publish(
            {"image/png": png, "text/plain": name},
            {"image/png": shown, "figure": record["id"]},
        )
        caption = f"<p><strong>{name}.</strong> {html.escape(record['caption'])}</p>"
        publish(
            {"text/html": caption, "text/plain": record["caption"]},
            {"caption": record["id"]},
        )


def save(
    figure: Figure,
    id: str,
    *,
    title: str = "",
    caption: str = "",
    alt: str = "",
    shows: str = "",
    parameters: Mapping[str, Any] | None = None,
    folder: _files.PathLike | None = None,
) -> Saved:
    """Write a matplotlib figure as ``id.pdf``, ``.svg``, ``.png``, ``.csv``, ``.json``, ``.bib``.

    The CSV is read off the figure itself, so it holds exactly the numbers drawn. All text
    is plain: it is escaped for HTML, LaTeX and spreadsheets.

    Args:
        figure: Any matplotlib figure. Give ``gid="sample"`` to a line or scatter that is
            random but has no interval, so that a rerun is not expected to match it.
        id: Words joined by dashes.
        title: A few words, for the citation.
        caption: The setting, the replicates and what the bands are.
        alt: What a reader who cannot see the figure should know. Defaults to the caption.
        shows: The result shown and its paper.
        parameters: What it takes to make the figure again, the seed included. By
            default, the literals in a notebook's cells that begin ``# Parameters``.
        folder: By default ``$BANDITS_FIGURES``, or else ``figures``.
    """
    if not isinstance(figure, Figure):
        raise _checks.refusal("figure", figure, "a Figure, such as ax.figure")
    if not re.fullmatch(r"[A-Za-z0-9]+([-_][A-Za-z0-9]+)*", str(id)):
        raise _checks.refusal("id", id, "letters, digits and dashes")
    csv = _numbers.to_csv(figure)
    about = {
        "id": id,
        "title": title or id,
        "caption": caption,
        "alt": alt or caption,
        "shows": shows,
        "inches": figure.get_size_inches().tolist(),
    }
    record = _record.make(about, parameters, csv)
    contents = {
        **_render(figure, draft=record["draft"]),
        "csv": csv,
        "bib": _citation.bibtex(record).encode(),
        "json": (json.dumps(record, indent=1) + "\n").encode(),
    }
    folder = Path(folder or os.environ.get("BANDITS_FIGURES") or "figures")
    folder.mkdir(parents=True, exist_ok=True)
    paths = {extension: folder / f"{id}.{extension}" for extension in contents}
    for extension, content in contents.items():
        _files.write(paths[extension], content)
    return Saved(record, paths)


def _render(figure: Figure, draft: bool) -> dict[str, bytes]:
    mark = figure.text(0.5, 0.5, "DRAFT", size=60, alpha=0.15, rotation=20, visible=draft)
    mark.set(horizontalalignment="center", verticalalignment="center")
    # matplotlib would write a gid that several artists share as a duplicate XML id.
    samples = figure.findobj(lambda artist: artist.get_gid() == "sample")
    images, layout = {}, figure.get_layout_engine()
    try:
        for artist in samples:
            artist.set_gid(None)
        with mpl.rc_context(_RC):
            for kind, metadata in _METADATA.items():
                buffer = io.BytesIO()
                figure.savefig(
                    buffer, format=kind, metadata=metadata, dpi=200, facecolor="white"
                )
                images[kind] = buffer.getvalue()
                figure.set_layout_engine(None)  # laid out once, for all three
    finally:
        figure.set_layout_engine(layout)
        mark.remove()
        for artist in samples:
            artist.set_gid("sample")
    return images

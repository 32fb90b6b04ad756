"""Run one notebook with papermill, and read back what it made."""

import json
import os
import re
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import nbformat
import papermill

from bandits import figures

from . import kernels
from .chapters import Chapter, Failure
from .folders import write


@dataclass(frozen=True)
class Run:
    """A folder that holds an executed notebook, its figures and how it was run."""

    folder: Path

    @property
    def about(self) -> dict[str, Any]:
        """Empty unless the folder holds a whole run."""
        try:
            return json.loads((self.folder / "run.json").read_bytes())
        except (OSError, ValueError):
            return {}

    def notebook(self) -> Any:
        return nbformat.read(self.folder / "notebook.ipynb", as_version=4)

    def shown(self, kind: str) -> list[Any]:
        return shown(self.notebook(), kind)

    def record(self, figure: str) -> dict[str, Any]:
        return json.loads((self.folder / "figures" / f"{figure}.json").read_bytes())

    def refresh(self, chapter: Chapter) -> None:
        """Take up the chapter's present prose and commit. Its code must be what was run."""
        notebook = chapter.prepared()
        executed = (cell for cell in self.notebook().cells if cell.cell_type == "code")
        for cell, ran in zip(
            (c for c in notebook.cells if c.cell_type == "code"), executed
        ):
            cell.outputs, cell.execution_count = _tidy(ran.outputs), ran.execution_count
        write(self.folder / "notebook.ipynb", nbformat.writes(notebook))
        now = figures.provenance(chapter.root)
        # An archive unpacked inside some other repository has no commit of its own.
        own = (chapter.root / ".git").exists()
        for figure in shown(notebook, "figure"):
            record = self.record(figure) | {
                **{name: now[name] if own else None for name in ("commit", "dirty")},
                "notebook": f"book/{chapter.path.as_posix()}",
                "parameters": chapter.parameters,
                "changed": chapter.overrides,
                "seed": chapter.parameters.get("seed"),
            }
            base = self.folder / "figures" / figure
            write(base.with_suffix(".json"), json.dumps(record, indent=1) + "\n")
            write(base.with_suffix(".bib"), figures.Saved(record, {}).bibtex)


def shown(notebook: Any, kind: str) -> list[Any]:
    """The claims, or the figure ids, that a notebook displays."""
    outputs = (output for cell in notebook.cells for output in cell.get("outputs", ()))
    return [o.metadata[kind] for o in outputs if kind in o.get("metadata", {})]


def _tidy(outputs: list[Any]) -> list[Any]:
    """Join text that arrived in pieces, and keep warnings, which name paths, off the page."""
    tidy: list[Any] = []
    for output in outputs:
        if output.get("name") == "stdout" and tidy and tidy[-1].get("name") == "stdout":
            tidy[-1].text += output.text
        elif output.get("name") != "stderr":
            tidy.append(output)
    return tidy


def execute(
    chapter: Chapter, folder: Path, settings: dict[str, str], cwd: Path | None = None
) -> Run:
    """Run `chapter` into the new `folder`, with `settings` added to its environment."""
    folder.mkdir(parents=True)
    key, run, path = chapter.key(), Run(folder), folder / "notebook.ipynb"
    environment = {
        **{name: "" for name in os.environ if name.startswith("BANDITS_")},
        **settings,
        "BANDITS_FIGURES": str(folder / "figures"),
        "BANDITS_PROGRESS": "0",
        "BANDITS_DRAFT": str(int(chapter.draft)),
        "IPYTHONDIR": str(folder / "ipython"),  # not the user's start-up scripts
    }
    name = f"book/{chapter.path.as_posix()}"
    try:
        papermill.execute_notebook(
            chapter.prepared(),
            str(path),
            kernel_name="python3",
            kernel_manager_class=kernels.manager(environment),
            resources={"metadata": {"path": str(cwd or Path.cwd())}},
            progress_bar=False,
            request_save_on_cell_execute=False,
            start_timeout=300,
        )
    except papermill.PapermillExecutionError as error:
        traceback = re.sub(r"\x1b\[[\d;]*m", "", "\n".join(error.traceback))
        cause = f"{error.ename}: {' '.join(error.evalue.split())}"
        raise Failure(
            f"{traceback}\n\n{name} failed in code cell {error.exec_count}: {cause}"
        ) from None
    except RuntimeError as error:
        raise Failure(f"{name} failed: its kernel stopped ({error}).") from None
    for output in (o for cell in run.notebook().cells for o in cell.get("outputs", ())):
        if output.get("name") == "stderr":
            print(f"warning: {chapter.name}: {output.text.strip()}", file=sys.stderr)
    shutil.rmtree(folder / "ipython", ignore_errors=True)
    run.refresh(chapter)
    about = {"key": key, "overrides": chapter.overrides, "draft": chapter.draft}
    write(folder / "run.json", json.dumps(about))
    return run

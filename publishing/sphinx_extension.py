"""Make `jupyter-book build .` the whole build, for those who type it and for run.py alike.

Before Sphinx reads anything, the notebooks are run and book/ is staged with their outputs.
Sphinx is then pointed at scratch folders, so the last good book stays until a new one is whole.
"""

import atexit
import gc
import shutil
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from bandits import figures

from . import build, chapters, downloads, kernels, options, staging
from .folders import scratch, swap

# The branch to which the workflow pushes the site's notebooks. Unlike those under book/ on
# the main branch they install the library, which Colab needs.
_NOTEBOOKS = "notebooks"

# Held here too: Sphinx's forked writers drop what `atexit` holds, which would tidy it up.
_at_exit = ExitStack()
atexit.register(_at_exit.close)


def _prepare(app: Any, config: Any) -> None:
    root, target = Path(app.srcdir), Path(app.outdir)
    folder = _at_exit.enter_context(scratch(root))
    source, extra, html = (folder / name for name in ("source", "extra", "html"))
    with options.reporting():
        asked = options.inherited()
        book = chapters.load(root)
        chosen = options.chosen(book, asked)
        book = [{c.name: c for c in chosen}.get(chapter.name, chapter) for chapter in book]
        runs = build.runs(root, book, chosen, options.settings(asked))
        print("Rendering the pages ...", flush=True)
        staging.stage(root, book, runs, source, extra)

    if not all(run.about for run in runs.values()):  # links to their figures lead nowhere
        config.suppress_warnings.append("myst.xref_missing")
    theme = config.html_theme_options
    if any(run.about.get("draft") for run in runs.values()):
        theme["announcement"] = "Draft: built at small sizes. Do not cite."
    downloads.add(extra, _link_repository(theme, root))
    html.mkdir()
    app.srcdir = app.confdir = type(app.srcdir)(source)
    app.outdir, app.doctreedir = (type(app.outdir)(p) for p in (html, folder / "doctrees"))

    def finish(app: Any, error: Exception | None) -> None:
        with options.reporting():
            if error is None and app._warncount:
                raise chapters.Failure("Jupyter Book stopped at the warnings above.")
            if error is None:
                shutil.copytree(extra, html, dirs_exist_ok=True)
                if html.stat().st_dev == target.stat().st_dev:
                    swap(html, target)
                else:  # --path-output is on another disk
                    shutil.copytree(html, target, dirs_exist_ok=True)
                app.outdir = target

    app.connect("build-finished", finish, priority=999)


def _link_repository(theme: dict[str, Any], root: Path) -> str | None:
    """Turn on the buttons that need a repository, and return its address for pip."""
    url = theme.get("repository_url")
    if not url:
        return None
    url = theme["repository_url"] = url.rstrip("/").removesuffix(".git")
    theme.update(use_repository_button=True, use_source_button=True)
    theme["launch_buttons"].update(
        notebook_interface="jupyterlab", binderhub_url="https://mybinder.org"
    )
    if url.startswith("https://github.com/"):  # Colab opens no other host's notebooks
        theme["launch_buttons"]["colab_url"] = "https://colab.research.google.com"
    return f"{url}@{figures.provenance(root)['commit'] or theme['repository_branch']}"


def _point_colab(app: Any, page: str, template: str, context: Any, tree: Any) -> None:
    branch = app.config.html_theme_options["repository_branch"]
    for group in context.get("header_buttons", ()):
        for button in group.get("buttons", ()):
            if button.get("text") == "Colab":
                button["url"] = button["url"].replace(
                    f"/blob/{branch}/", f"/blob/{_NOTEBOOKS}/"
                )


def _write_in_parallel(app: Any, env: Any) -> None:
    """Reading is over by now. It is short, and one extension forbids sharing it out."""
    if kernels.CAN_FORK and build.CORES > 1:
        app.parallel = build.CORES + 1  # one of them only hands out the pages


def _name_wheel(app: Any, page: str, text: list[str]) -> None:
    if "{wheel}" in text[0]:
        text[0] = text[0].replace("{wheel}", downloads.wheel_name())


def setup(app: Any) -> dict[str, Any]:
    gc.set_threshold(50_000)  # Sphinx makes many objects, and keeps most
    app.setup_extension("publishing.reading")
    app.connect("config-inited", _prepare, priority=1)
    app.connect("source-read", _name_wheel)
    app.connect("env-updated", _write_in_parallel)
    app.connect("html-page-context", _point_colab, priority=502)
    return {"parallel_read_safe": True}

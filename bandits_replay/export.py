"""The files that `bandits replay --out` writes."""

import json
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from bandits import figures, plots, save_results
from bandits.environments import Table

from .report import as_text


def write(folder: Path, table: Table, runs: xr.Dataset, found: dict[str, Any]) -> None:
    save_results(runs, folder / "results.nc")
    ranking = pd.json_normalize(found["policies"], sep="_")
    ranking["policy"] = ranking.policy.map(as_text)
    with tempfile.TemporaryDirectory(dir=folder) as draft:  # all of a file, or none of it
        ranking.to_csv(Path(draft, "ranking.csv"), index=False, lineterminator="\n")
        Path(draft, "summary.json").write_bytes(f"{json.dumps(found, indent=1)}\n".encode())
        for name in "ranking.csv", "summary.json":
            Path(draft, name).replace(folder / name)

    best = found["best_fixed"]
    size = f"{found['rounds']:,} rounds of {found['arms']:,} channels"
    setting = f"{Path(found['file']).name}, {size} ({found['read_as']['Rewards']})."
    band = (
        f"Means of {found['replicates']} runs on this one trace, with 95% intervals. "
        "Algorithm 2 and Exp3.S assume 4 segments, and β = 0 departs from the paper."
    )
    how = {name: found[name] for name in ("file", "read_as", "replicates", "seed")}

    def save(figure: Any, id: str, title: str, note: str = band) -> None:
        text = f"{title}: {setting} {note}"
        figures.save(figure, id, title=title, caption=text, parameters=how, folder=folder)

    figure, ax = plots.panels(height=1.2 + 0.22 * len(found["policies"]))
    plots.points(ax, runs.mean_reward)
    label = f"Best fixed channel, {plots.text(best['channel'])}"
    ax.axvline(best["mean_reward"], color="black", linestyle="--", lw=1, label=label)
    ax.set(xlabel="Mean reward a round")
    plots.legend(figure)
    save(figure, "replay-ranking", "Mean reward of each policy")

    figure, ax = plots.panels(height=4.4)
    plots.curves(ax, runs.pseudo_regret)
    ax.set(xlabel="Round", ylabel="Pseudo-regret so far")
    plots.legend(figure)
    save(figure, "replay-regret", "Regret against the best fixed channel so far")

    save(_heat_map(table), "replay-trace", "The trace", "Each cell is a mean reward.")


def _heat_map(table: Table) -> Any:
    """Mean rewards, in at most 200 rows and columns."""
    means, edges = table.rewards, []
    for _ in "rounds", "arms":
        cuts = np.linspace(0, len(means), min(len(means), 200) + 1).round().astype(int)
        means = np.add.reduceat(means, cuts[:-1]).T / np.diff(cuts)
        edges.append(cuts)
    figure, ax = plots.panels(height=3.4)
    x, y = edges[0] + 0.5, edges[1] - 0.5
    mesh = ax.pcolormesh(x, y, means.T, vmin=0, vmax=1, rasterized=True)
    names = table.arm_names or ()
    ticks = range(0, len(names), -(-len(names) // 16))
    ax.set_yticks(ticks, [plots.text(names[n][:24]) for n in ticks])
    ax.set(xlabel="Round", ylabel="Channel")
    figure.colorbar(mesh, label="Mean reward")
    return figure

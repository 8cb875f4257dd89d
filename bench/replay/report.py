# SPDX-License-Identifier: GPL-2.0-or-later
"""report.py FIGURES.json PLOT.svg: prints the replays as a table for each load, and plots them."""

import itertools
import json
import pathlib
import statistics
import subprocess
import sys

from figures import Figures
from variants import VARIANTS


def spread(values: list[float], form: str = ".0f") -> str:
    """The mean, and the range if there is one."""
    mean, least, most = (f"{v:{form}}" for v in (statistics.fmean(values), min(values), max(values)))
    return mean if least == most else f"{mean} ({least} to {most})"


def gain(run: Figures, runs: list[Figures]) -> float:
    """Points of utilisation above those of the same day without the plugin."""
    (without,) = (r for r in runs if (r.variant, r.load, r.seed) == ("no-plugin", run.load, run.seed))
    return run.utilisation - without.utilisation


def print_table(load: int, runs: list[Figures]) -> None:
    print(f"\n| at {load}% load | split, % | median wait | 95th percentile wait", end="")
    print(" | utilisation, % | points beside no plugin |\n|---|---|---|---|---|---|")
    for name, group in itertools.groupby((r for r in runs if r.load == load), lambda r: r.variant):
        days = list(group)
        cells = (
            f"`{name}`",
            spread([day.split for day in days], ".1f"),
            spread([day.median_wait for day in days]),
            spread([day.long_wait for day in days]),
            f"{statistics.fmean(day.utilisation for day in days):.1f}",
            "" if name == "no-plugin" else spread([gain(day, runs) for day in days], "+z.1f"),
        )
        print("|", " | ".join(cells), "|")


def plot(runs: list[Figures], path: str) -> None:
    names = list(dict.fromkeys(run.variant for run in runs))
    rows = (
        f"{names.index(r.variant)} {r.load} {r.split} {r.long_wait} {gain(r, runs)}"
        for r in runs
    )
    loads = " ".join(map(str, sorted({run.load for run in runs})))
    script = pathlib.Path(__file__).with_name("plot.gnuplot").read_text()
    head = ["$runs << END", *rows, "END", f'loads = "{loads}"', f'names = "{" ".join(names)}"']
    with open(path, "w") as svg:
        subprocess.run("gnuplot", input="\n".join([*head, script]), text=True, stdout=svg, check=True)


def main(source: str, target: str) -> None:
    with open(source) as lines:
        runs = [Figures(**json.loads(line)) for line in lines]
    runs.sort(key=lambda run: list(VARIANTS).index(run.variant))
    for load in sorted({run.load for run in runs}):
        print_table(load, runs)
    print(f"\nThis machine stretched the days by {spread([run.stretch for run in runs])} percent.")
    plot(runs, target)


if __name__ == "__main__":
    main(*sys.argv[1:])

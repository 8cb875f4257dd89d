# SPDX-License-Identifier: GPL-2.0-or-later
"""Submissions a second, with the plugin over without. Two controllers without it show the noise."""

import functools

from sites import BUILD, RULES, Site, site
from table import heading, in_rounds, row

BURST = 30


def rate(where: Site, job: list[str], _: int) -> float:
    enter = where.environment["GL_CLUSTER"] + "/run/enter"
    return float(where.run(enter, f"{BUILD}/controller-submit", str(BURST), *job))


def measure(rounds: int) -> None:
    with site("gpu_locality", RULES) as on, site("") as off, site("") as twin:
        gres = "gres/gpu:2" if on.run("sbatch", "-V").split()[1] >= "23.11" else "gres:gpu:2"
        heading("submissions a second", "jobs/s", "ratio")
        for name, job in ("GPU", ["gpu", gres]), ("CPU", ["cpu"]):
            rates = in_rounds(rounds, {key: functools.partial(rate, where, job) for key, where
                                       in {"on": on, "off": off, "twin": twin}.items()})
            row(f"{name} jobs, beside no plugin", rates["on"], rates["off"])
            row(f"{name} jobs, no plugin beside no plugin", rates["twin"], rates["off"])
        if "socket=held" not in on.run("scontrol", "show", "job", "1"):
            raise RuntimeError("the plugin did not rewrite the GPU jobs")

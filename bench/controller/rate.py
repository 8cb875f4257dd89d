# SPDX-License-Identifier: GPL-2.0-or-later
"""Submissions a second, with the plugin over without. Two controllers without it show the noise."""

import functools

from sites import RULES, Site, site
from table import heading, in_rounds, row

BURST = 30


def rate(where: Site, partition: str, _: int) -> float:
    return where.submit(BURST, partition)


def measure(rounds: int) -> None:
    with site("gpu_locality", RULES) as on, site("") as off, site("") as twin:
        sites = {"on": on, "off": off, "twin": twin}
        heading("submissions a second", "jobs/s", "ratio")
        for name in "GPU", "CPU":
            rates = in_rounds(rounds, {key: functools.partial(rate, where, name.lower())
                                       for key, where in sites.items()})
            row(f"{name} jobs, beside no plugin", rates["on"], rates["off"])
            row(f"{name} jobs, no plugin beside no plugin", rates["twin"], rates["off"])
        on.check_holding("gpu")

# SPDX-License-Identifier: GPL-2.0-or-later
"""Prints docs/quirks.md, from the table in rules/rewrite/quirks.c."""

import pathlib
import re
import sys

HEAD = """\
# Slurm's quirks

Slurm miscounts, refuses or never starts some mixes of options. Where the plugin's additions would make
such a mix, it adds one more option or leaves one out, and tells the user. Where Slurm gives a job more
than it asks for, the plugin counts that against caps and limits. Each row is a row of
`rules/rewrite/quirks.c`, which also names the test that shows it. `make quirks-page` writes this page.

| Slurm | the job | what Slurm does | what the plugin does | Slurm's function |
|---|---|---|---|---|"""

ROW = re.compile(
    r"\{(?P<since>\d+),\s*(?P<until>\d+), \{(?P<traits>[^}]+)\},(?P<remedies>[^,]+),"
    r'\s*"(?P<fault>[^"]+)",\s*"(?P<function>[^"]+)",\s*"[^"]+"\}'
)

FOLDER = pathlib.Path(__file__).parents[1] / "rules/rewrite"
HEADERS = (FOLDER / "traits.h").read_text() + (FOLDER / "quirks.h").read_text()
WORDS = dict(re.findall(r"^(?:#define | +)(GL_\w+),? .*/\* (.*) \*/$", HEADERS, re.MULTILINE))


def in_words(names: str) -> str:
    return ", ".join(WORDS[name] for name in re.findall(r"GL_\w+", names))


def releases(since: str, until: str) -> str:
    ends = (("from", since), ("before", until))
    return ", ".join(f"{word} {it[:2]}.{it[2:]}" for word, it in ends if it != "0") or "all"


def main() -> None:
    source = (FOLDER / "quirks.c").read_text()
    table = source.partition("gl_quirks[] = {")[2].partition("    {0},")[0]
    rows = list(ROW.finditer(table))
    if not rows or len(rows) != table.count("\n    {"):
        sys.exit("rules/rewrite/quirks.c has a row that mk/quirks_page.py cannot read")
    print(HEAD)
    for row in rows:
        fault, _, advice = re.sub(r"(?<!\S)--?[a-zN][-\w]*", r"`\g<0>`", row["fault"]).partition("; ")
        remedy = in_words(row["remedies"]).replace(", adds no", ", no")
        cells = (
            releases(row["since"], row["until"]),
            in_words(row["traits"]),
            fault,
            f"{remedy}, and says: {advice}" if advice else remedy,
            f"`{row['function']}`",
        )
        print("|", " | ".join(cells), "|")


main()

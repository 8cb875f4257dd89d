# SPDX-License-Identifier: GPL-2.0-or-later
# What the manual names is there. tests/cluster/docs.bats runs its examples.

bats_require_minimum_version 1.5.0
load ../harness/manual.bash

@test "every link leads to a file, and to a heading in it" {
    links=$(grep -oP '\]\(\K(?!https?:)[^)]+' README.md docs/*.md)
    while IFS=':#' read -r page file anchor; do
        target=$(dirname "$page")/${file:-${page##*/}}
        echo "$page: $target $anchor"
        [ -e "$target" ]
        [[ -z $anchor ]] ||
            sed -n 's/[^-[:alnum:]_# ]//g; s/ /-/g; s/^#\+-//p' "$target" | grep -qix -- "$anchor"
    done <<<"$links"
}

@test "every make target in the manual exists" {
    targets=$(grep -ohP '(^ *(\$ |sudo )?|\x60(sudo )?)make\K( [a-z][-a-z0-9]*\b)+' README.md docs/*.md)
    known=$(env -u MAKEFLAGS make --print-data-base --question FORCE | cut -d: -f1)
    for target in $targets; do
        echo "$target"
        grep -qx -e "$target" -e "NEEDS_${target#needs-} " <<<"$known"
    done
}

@test "every source file that the manual names is there" {
    paths=$(grep -ohP '\x60\K[a-z_.]+/[-\w./*]*(?=[\x60 ])' README.md CHANGELOG.md docs/*.md | sort -u)
    failed=0
    for path in $paths; do
        # Slurm has a folder common too, and versions.md names its files.
        if [[ $path == common/* ]] && grep -qF "$path" docs/versions.md; then continue; fi
        [[ -d ${path%%/*} && $path != build/* && $path != ./* ]] || continue
        compgen -G "$path" >/dev/null || ! echo "no $path" || failed=1
    done
    ((!failed))
}

# The first line of each example that tests/cluster/doc_examples.py does not run.
other_examples() {
    awk 'FNR == 1 { inside = 0 }
        first && !/^#!/ { print FILENAME ": " $0 }
        { first = 0 }
        /^```/ { inside = !inside; first = inside && !/^```(conf|console)$/ }
        !inside && after_blank && /^    [^ ]/ { print FILENAME ":" $0 }
        { after_blank = !NF }' README.md CHANGELOG.md docs/*.md
}

# In this order: tests/demo; tests/fresh and tests/packages; tests/node; plan.bats; the next test.
@test "each example that the cluster does not run is of a kind that another test runs" {
    run -1 grep -vE \
        -e '^README.md: . sbatch --gres=gpu:2 train.sh$' \
        -e '^(README|docs/admins).md: make ' \
        -e '^docs/launch.md: (. srun .*verbose|gpu-locality: n1:)' \
        -e '^docs/launch.md: . gpu-locality plan .*--(step-cpus|json)' \
        -e '^docs/launch.md: +gpu-locality exec ' <(other_examples)
}

@test "the examples of exec start their commands" {
    for name in torchrun python; do
        printf '#!/bin/sh\necho %s "$@"\n' "$name" | install /dev/stdin "$BATS_TEST_TMPDIR/$name"
    done
    commands=$(grep -oP '^    \Kgpu-locality exec .*' docs/launch.md)
    PATH=$GL_BUILD:$BATS_TEST_TMPDIR:$PATH run -0 --separate-stderr bash -ec "$commands"
    [ "$output" = "$(grep -oP ' -- \K.*' <<<"$commands")" ]
}

@test "the SPANK man page's example adds up the far tasks in its line of the log" {
    examples=$(man_examples spank_gpu_locality.8)
    line=$(sed '/^grep/,$d' <<<"$examples" | xargs)
    cd "$BATS_TEST_TMPDIR"
    printf '%s\n' "${line/far=0/far=2}" "$line" "${line/far=0/far=10}" >slurmd.log
    [ "$(sed -n '/^grep/,$p' <<<"$examples" | bash)" = 12 ]
}

@test "the page of quirks is what make quirks-page writes" {
    python3 mk/quirks_page.py | diff docs/quirks.md -
}

@test "the man pages are set without a warning" {
    run -0 groff -man -t -ww -z docs/man/*
    [ "$output" = '' ]
}

@test "the rules in the man pages pass the check" {
    man_examples gpu_locality.conf.5 | sed '/^function/,/^end/d' | grep . >"$BATS_TEST_TMPDIR/rules.conf"
    "$GL_BUILD/gpu-locality" check "$BATS_TEST_TMPDIR/rules.conf"
}

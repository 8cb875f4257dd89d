# SPDX-License-Identifier: GPL-2.0-or-later
# What the manual names is there. tests/cluster/docs.bats runs its examples.

bats_require_minimum_version 1.5.0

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
    targets=$(grep -ohP '(^ *(\$ |sudo )?|\x60(sudo )?)make\K( [a-z][-a-z]*\b)+' README.md docs/*.md)
    known=$(env -u MAKEFLAGS make --print-data-base --question FORCE | cut -d: -f1)
    for target in $targets; do
        echo "$target"
        grep -qx -e "$target" -e "NEEDS_${target#needs-} " <<<"$known"
    done
}

@test "the man pages are set without a warning" {
    run -0 groff -man -t -ww -z docs/man/*
    [ "$output" = '' ]
}

@test "the rules in the man pages pass the check" {
    sed -n '/^\.EX/,/^\.EE/p' docs/man/* | grep -E '^(PartitionName|NodeName)=|^ +[A-Z]\w+=' |
        sed 's/\\-/-/g; s/\\e/\\/' | grep . >"$BATS_TEST_TMPDIR/rules.conf"
    "$GL_BUILD/gpu-locality" check "$BATS_TEST_TMPDIR/rules.conf"
}

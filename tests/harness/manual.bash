# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash

# man_examples PAGE: the examples of a man page, as typed.
man_examples() {
    sed -n '/^\.EX/,/^\.EE/{ /^\./d; s/\\-/-/g; s/\\(aq/'\''/g; s/\\e/\\/g; p }' "docs/man/$1"
}

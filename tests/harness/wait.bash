# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash

# wait_until SECONDS COMMAND...: repeats the command until it succeeds, or fails and names it.
wait_until() {
    local limit=$1 deadline=$((SECONDS + $1))
    shift
    until "$@"; do
        if ((SECONDS > deadline)); then
            echo "still not true after $limit seconds: $*" >&2
            return 1
        fi
        if ((deadline - SECONDS > limit - 3)); then sleep 0.05; else sleep 0.25; fi
    done
}

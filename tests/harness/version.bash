# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash

# slurm_is_before RELEASE: as in 24 or 25.11.
slurm_is_before() {
    [[ $(slurmd -V | cut -d' ' -f2) < $1 ]]
}

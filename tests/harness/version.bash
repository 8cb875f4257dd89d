# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# The Slurm under test is the first in PATH.

# slurm_is_before RELEASE: as in 24 or 25.11.
slurm_is_before() {
    [[ $(slurmd -V | cut -d' ' -f2) < $1 ]]
}

# slurm_is RELEASE...: any of them.
slurm_is() {
    [[ " $* " == *" $(slurmd -V | cut -d' ' -f2 | cut -d. -f1,2) "* ]]
}

slurm_plugin_dir() {
    ldd "$(command -v slurmctld)" | sed -n 's|.*=> \(.*\)/libslurmfull.*|\1|p'
}

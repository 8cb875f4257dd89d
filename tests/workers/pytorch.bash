# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash disable=SC2034,SC2154
# For tests that run train.py, whose workers are judged by their CPUs at the end of `import torch`.

TORCHRUN='/usr/bin/python3 -m torch.distributed.run --monitor_interval=1'
# PyTorch 1.13 on Python 3.11 cannot read its own defaults for these two. There is no worker 9.
TORCHRUN+=' --redirects=9:1 --tee=9:1'

# need VARIABLE PROGRAM: for what Debian lacks. Leaves its path in $program.
need() {
    program=${!1:-$(command -v "$2" || true)}
    [[ $program ]] || skip "$2 is not installed"
}

no_stray_thread() {
    [[ $output != *'stray thread'* ]]
}

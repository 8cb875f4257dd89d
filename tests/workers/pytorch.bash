# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash disable=SC2034,SC2154
# For tests that run train.py, whose workers are judged by their CPUs at the end of `import torch`.

# Debian builds PyTorch 2 without libuv, which torchrun's own TCP store needs.
TORCHRUN='env USE_LIBUV=0 TORCH_DISABLE_SHARE_RDZV_TCP_STORE=1 /usr/bin/python3 -m torch.distributed.run'
TORCHRUN+=' --monitor_interval=1 --rdzv_backend=c10d --rdzv_conf=store_type=file'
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

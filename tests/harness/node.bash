# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# The emulated node for bats; `node --help` describes its lines and commands.
#
#   load ../harness/node.bash
#   setup_file() { start_node 'shape sockets=1 cores=8 gpus=1,1,1,1' 'cgroup v1'; }
#   teardown_file() { node stop; }
#   @test ... { run node exec srun -n4 --gpus=4 grep Cpus_allowed_list /proc/self/status; ... }

GL_HARNESS=$(realpath "$(dirname "${BASH_SOURCE[0]}")")
# shellcheck source=tests/harness/version.bash
. "$GL_HARNESS/version.bash"

node() {
    "$GL_HARNESS/node" "$@"
}

# The node ends with the calling process at the latest.
start_node() {
    local environment
    environment=$(GL_NODE_OWNER=$$ node start "$@") || return
    eval "$environment"
}

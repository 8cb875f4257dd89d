# SPDX-License-Identifier: GPL-2.0-or-later
# What a newcomer does, in order, in a root that begins with only git and make: $GL_ROOT.
# It tests the last commit, not the working tree.
# shellcheck disable=SC2016

bats_require_minimum_version 1.5.0
load ../demo/output.bash

setup_file() {
    rm -rf "$GL_ROOT/srv/gpu-locality.git"
    git clone --quiet --bare --no-local . "$GL_ROOT/srv/gpu-locality.git"
    export IN_ROOT=$PWD/tests/harness/in-root
}

# as USER SCRIPT: at the top of a clone in that user's home.
as() {
    cd "$BATS_FILE_TMPDIR" || return
    "$IN_ROOT" "$GL_ROOT" setpriv --reuid="$1" --regid="$1" --init-groups --reset-env \
        bash -ec 'cd
        git config --global safe.directory /srv/gpu-locality.git
        [ -d gpu-locality ] || git clone --quiet file:///srv/gpu-locality.git
        cd gpu-locality && eval "$0"' "$2"
}

# The demo on what is installed, by a copy of the harness that has no build beside it.
installed_plugins_work() {
    run -0 as root 'mkdir -p /opt/demo && cp -R --parents demo tests/harness /opt/demo
        export GL_KERNEL_CACHE=$PWD/build/kernel && cd / && gpu-locality --version && /opt/demo/demo/run'
    shows_faults_then_cures "$output"
}

nothing_is_installed() {
    [ "$(find "$GL_ROOT/usr" -name '*gpu[-_]locality*')" = '' ]
}

@test "make demo installs what it lacks, says so, and enables no service" {
    run -0 as root 'make demo'
    [[ $output == *'Installing with apt-get'* ]]
    shows_faults_then_cures "$output"
    [ "$(find "$GL_ROOT"/etc/{systemd,rc2.d} -type l -regex '.*/\(S..\)?\(slurm\|munge\)[^/]*')" = '' ]
}

@test "the main job runs after make install, and make uninstall leaves nothing" {
    as root 'make install'
    installed_plugins_work
    as root 'make uninstall'
    nothing_is_installed
}

@test "make practice installs what it lacks, and the admins' page enforces a policy with the installed plugins" {
    run -0 as root 'echo "sbatch --gpus=l40s:8 --wrap=true" | make practice'
    [[ $output == *'Submitted batch job 1'* ]]
    as root 'make needs-test install && GL_BUILD=/nowhere bats --filter "README|admins" tests/cluster/docs.bats'
    as root 'make uninstall'
}

@test "the main job runs from the .deb packages, which cannot be removed while they are in use" {
    as root 'make needs-packages deb && apt-get install --yes ./build/packages/*.deb'
    installed_plugins_work
    echo JobSubmitPlugins=gpu_locality >"$GL_ROOT/etc/slurm/slurm.conf"
    run ! as root 'apt-get remove --yes gpu-locality-slurmctld'
    [[ $output == *'slurmctld would not start'* ]]
    rm "$GL_ROOT/etc/slurm/slurm.conf"
    as root 'apt-get purge --yes gpu-locality gpu-locality-slurmctld gpu-locality-spank'
    nothing_is_installed
}

@test "make demo works for a user who is not root" {
    as root 'id newcomer || useradd --create-home newcomer'
    run -0 as newcomer 'make demo'
    shows_faults_then_cures "$output"
}

@test "make test installs what it lacks, and passes" {
    as root 'make test'
}

@test "make test passes for a user who is not root" {
    as newcomer 'make test'
}

# SPDX-License-Identifier: GPL-2.0-or-later
# Installs, replaces and removes the packages, in order, and runs a cluster from their files.

bats_require_minimum_version 1.5.0

setup() {
    ((EUID == 0)) || skip 'it takes root to install packages'
    IFS=. read -r major minor micro < <(slurmd -V | cut -d' ' -f2)
    debs=("$GL_BUILD"/packages/gpu-locality{,-slurmctld,-spank}_*.deb) rpms=("$GL_BUILD"/packages/*/*.rpm)
    names=(gpu-locality{,-slurmctld,-spank})
    conf=$BATS_TEST_TMPDIR/slurm
    mkdir "$conf"
}

# in_scratch NAME COMMAND...: what it writes to /usr, /etc and /var is kept under that name, and
# this machine sees none of it. /etc/slurm is $conf.
in_scratch() {
    # shellcheck disable=SC2016
    unshare --mount bash -ec 'for folder in /usr /etc /var; do
            mkdir -p "$0$folder"{,.work}
            mount -t overlay -o "lowerdir=$folder,upperdir=$0$folder,workdir=$0$folder.work" overlay $folder
        done
        mount --bind --mkdir "$1" /etc/slurm
        exec "${@:2}"' "$BATS_FILE_TMPDIR/$1" "$conf" "${@:2}"
}

dpkg() {
    in_scratch deb dpkg --no-triggers --force-unsafe-io "$@"
}

rpm() {
    in_scratch rpm rpm --dbpath /var/lib/rpm "$@"
}

# slurm_rpm VERSION: prints the path of an empty package that stands for this machine's Slurm and
# libraries in RPM's database.
slurm_rpm() {
    printf '%s\n' 'Name: slurm' "Version: $1" 'Release: 1' 'Summary: -' 'License: -' 'BuildArch: noarch' \
        "$(rpm -qp --requires "${rpms[@]}" | sed '/^slurm \|^rpmlib/d; s/^/Provides: /')" \
        %description %files >"$BATS_TEST_TMPDIR/slurm.spec"
    rpmbuild -bb "$BATS_TEST_TMPDIR/slurm.spec" -D "_topdir $BATS_TEST_TMPDIR" >&2
    echo "$BATS_TEST_TMPDIR/RPMS/noarch/slurm-$1-1.noarch.rpm"
}

# With no build to copy from, the private cluster loads what is installed.
holds_the_socket_promise() {
    local counts
    counts=$(in_scratch "$1" env GL_BUILD=/nonexistent PYTHONPATH=tests/harness \
        tests/cluster/random/socket_promise.py --requests "${GL_REQUESTS:-40}")
    echo "# $counts" >&3
    jq --exit-status '.ran > 5 and .faults == 0' <<<"$counts"
}

installed_plugins() {
    find "$BATS_FILE_TMPDIR/$1/usr" -name '*_gpu_locality.so' | wc -l
}

turn_on() {
    echo jobsubmitplugins=lua,gpu_locality >"$conf/slurm.conf"
    echo required spank_gpu_locality.so >"$conf/plugstack.conf"
}

turn_off() {
    sed -i 's/^/#/' "$conf"/*.conf
}

@test "a cluster from the installed debs holds the socket promise" {
    dpkg --install "${debs[@]}"
    holds_the_socket_promise deb
}

@test "debs that are in use can be replaced but not removed, and otherwise leave nothing" {
    turn_on
    dpkg --install "${debs[@]}"
    run ! dpkg --remove "${names[@]}"
    [ "$(installed_plugins deb)" = 2 ]
    turn_off
    dpkg --purge "${names[@]}"
    [ "$(find "$BATS_FILE_TMPDIR/deb/usr" -name '*gpu[-_]locality*')" = '' ]
}

@test "no RPM goes with an older release of Slurm" {
    rpm --install "$(slurm_rpm "$((major - 1)).11.9")"
    for package in "${rpms[@]}"; do
        run ! rpm --install "$package"
        [[ $output == *"slurm >= $major.$minor is needed"* ]]
    done
}

@test "a cluster from the installed RPMs holds the socket promise" {
    rpm --upgrade "$(slurm_rpm "$major.$minor.$micro")" "${rpms[@]}"
    holds_the_socket_promise rpm
}

@test "the RPMs let a micro upgrade of Slurm through, and each holds a new release back" {
    rpm --upgrade "$(slurm_rpm "$major.$minor.$((micro + 1))")"
    run ! rpm --upgrade "$(slurm_rpm "$((major + 1)).02.0")"
    [ "$(grep -c 'is needed by (installed) gpu-locality' <<<"$output")" = 3 ]
}

@test "RPMs that are in use can be replaced but not removed, and otherwise leave nothing" {
    turn_on
    rpm --reinstall "${rpms[@]}"
    run ! rpm --erase "${names[@]}"
    [ "$(installed_plugins rpm)" = 2 ]
    turn_off
    rpm --erase "${names[@]:1}"
    [ "$(find "$BATS_FILE_TMPDIR/rpm/usr" -name '*gpu[-_]locality*')" = '' ]
}

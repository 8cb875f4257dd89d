# SPDX-License-Identifier: GPL-2.0-or-later
# What `make deb` and `make rpm` built. Nothing is installed.

bats_require_minimum_version 1.5.0

setup() {
    cd "$GL_BUILD/packages" || return
    IFS=. read -r major minor micro < <(slurmd -V | cut -d' ' -f2)
}

# accepts PACKAGE VERSION: whether the package's dependencies allow that version of Slurm.
accepts() {
    local relation bound count=0
    while read -r relation bound; do
        dpkg --compare-versions "$2" "$relation" "$bound" || return
        count=$((count + 1))
    done < <(dpkg-deb --field "$1"_*.deb Depends | grep -oP ' slurm-[-a-z]+ \(\K[^)]+')
    ((count))
}

@test "lintian finds no error" {
    lintian --fail-on error ./*.changes
}

@test "each .deb accepts this release of Slurm, and no other" {
    for package in gpu-locality{,-slurmctld,-spank}; do
        accepts "$package" "$major.$minor.0-1"
        accepts "$package" "$major.$minor.$((micro + 10))-9+deb99u1"
        run ! accepts "$package" "$((major + 1)).02.0-1"
        run ! accepts "$package" "$((major - 1)).11.9-1"
    done
}

@test "each plugin is packaged where Slurm looks, and no package has a file in /etc" {
    debs=$(for package in ./*.deb; do dpkg-deb --fsys-tarfile "$package" | tar -t | cut -c2-; done)
    rpms=$(rpm -qpl ./*/*.rpm)
    for files in "$debs" "$rpms"; do
        for plugin in job_submit spank; do
            path=$(grep "/${plugin}_gpu_locality.so$" <<<"$files")
            [ -e "${path%/*}/select_cons_tres.so" ]
        done
        grep -x /usr/bin/gpu-locality <<<"$files"
        run ! grep ^/etc <<<"$files"
    done
}

# SPDX-License-Identifier: GPL-2.0-or-later
# Debian's packages for each purpose: `make needs-test` installs those that are missing.
# make asks pkg-config as it starts, so a target that installs goes on in a make of its own.

NEEDS_build := gcc libc6-dev make pkgconf libslurm-dev libhwloc-dev libjson-c-dev liblua5.4-dev
NEEDS_cluster := slurmctld slurmd slurm-client munge iproute2 mount procps hostname
NEEDS_node := qemu-system-x86 busybox-static kmod xz-utils
NEEDS_demo := $(NEEDS_build) $(NEEDS_cluster) $(NEEDS_node)
NEEDS_accounting := slurmdbd slurm-wlm-mysql-plugin mariadb-server-core mariadb-client-core
NEEDS_practice := $(NEEDS_build) $(NEEDS_cluster) $(NEEDS_accounting)
NEEDS_test := $(NEEDS_demo) $(NEEDS_accounting) perl bats libcmocka-dev python3 jq hwloc-nox numactl \
	openmpi-bin libopenmpi-dev slurmrestd
NEEDS_test += groff-base
NEEDS_test += prometheus
NEEDS_test += mpich libmpich-dev
NEEDS_workers := $(NEEDS_demo) perl bats python3-torch
NEEDS_lint := $(NEEDS_build) libcmocka-dev libopenmpi-dev clang-format clang-tidy shellcheck mypy pyflakes3
NEEDS_packages := $(NEEDS_build) slurm-wlm-basic-plugins build-essential debhelper lintian rpm
NEEDS_clang := $(NEEDS_build) libcmocka-dev perl clang liblua5.3-dev
NEEDS_el8 := libslurm-dev libcmocka-dev pkgconf perl
NEEDS_aarch64 := mmdebstrap debian-archive-keyring pkgconf perl gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user
NEEDS_versions := mmdebstrap debian-archive-keyring mount git perl bats
NEEDS_fuzz := $(NEEDS_build) clang libclang-rt-dev perl
NEEDS_replay := $(NEEDS_build) $(NEEDS_cluster) python3 jq gnuplot-nox
NEEDS_history := $(NEEDS_build) python3 time

needs-%: FORCE
	@mk/install-packages $(filter-out $(if $(SLURM_PREFIX),slurm% libslurm%), \
		$(or $(NEEDS_$*),$(error there is no list of packages for "$*")))

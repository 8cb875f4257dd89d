# SPDX-License-Identifier: GPL-2.0-or-later
# Built by `make rpm`, which defines source_version, slurm_version and plugindir. The names of
# Slurm's packages, and _slurm_sysconfdir, are those of SchedMD's slurm.spec.

%bcond_without lua
%{!?slurm_package:%global slurm_package slurm}
%{!?_slurm_sysconfdir:%global _slurm_sysconfdir /etc/slurm}

# Slurm loads the plugins in any micro version of their release, and in no other release.
%global slurm_release %(echo %{slurm_version} | cut -d. -f1,2)
%global this_slurm %{slurm_package} >= %{slurm_release}, %{slurm_package} < %{slurm_release}.999

Name:           gpu-locality
Version:        %{source_version}
Release:        1.slurm%{slurm_version}%{?dist}
Summary:        Explain and check how Slurm jobs are placed beside their GPUs
License:        GPL-2.0-or-later
Source0:        %{name}-%{version}.tar.gz

BuildRequires:  gcc make pkgconfig(hwloc) >= 2 pkgconfig(json-c) >= 0.13
BuildRequires:  %{slurm_package}-devel = %{slurm_version}
%if %{with lua}
BuildRequires:  pkgconfig(lua) >= 5.3
%endif
Requires:       %{this_slurm}

%description
gpu-locality puts a Slurm job's GPUs and CPUs on one socket, and binds each task
beside its GPU. This package has the command and the manual.

%package slurmctld
Summary:        The job_submit plugin of gpu-locality, for Slurm controllers
Requires:       %{this_slurm}

%description slurmctld
Rewrites GPU jobs at submission, by the user's option and the site's rules.
It does nothing until JobSubmitPlugins in slurm.conf names it.

%package spank
Summary:        The SPANK plugin of gpu-locality, for compute and login nodes
Requires:       %{this_slurm}

%description spank
Adds the option --gpu-locality, and binds each task beside its GPU.
It does nothing until plugstack.conf names it.

%global make_variables PREFIX=%{_prefix} PLUGINDIR=%{plugindir} MANDIR=%{_mandir} \\\
    DOCDIR=%{_docdir}/%{name} SLURM_SYSCONFDIR=%{_slurm_sysconfdir} LUA=%{?with_lua:yes}%{!?with_lua:no}

%prep
%setup -q

%build
%set_build_flags
%make_build %{make_variables}

%install
%set_build_flags
%make_install %{make_variables}

# To upgrade Slurm, dnf may offer to erase these packages. $1 is 0 for that, and 1 for an upgrade.
%preun slurmctld
if [ "$1" = 0 ] &&
    grep -Rsi --include='*.conf' '^[^#]*JobSubmitPlugins *=[^#]*gpu_locality' %{_slurm_sysconfdir} >&2; then
    echo "gpu-locality: slurmctld would not start without the plugin that this line names." >&2
    echo "Take it out first, or install a package that was built for the new Slurm." >&2
    exit 1
fi

%preun spank
if [ "$1" = 0 ] &&
    grep -Rs --include='*.conf' '^[[:space:]]*required[^#]*spank_gpu_locality' %{_slurm_sysconfdir} >&2; then
    echo "gpu-locality: no job would start without the plugin that this line requires." >&2
    echo "Take it out first, or install a package that was built for the new Slurm." >&2
    exit 1
fi

%files
%license COPYING
%doc %{_docdir}/%{name}
%{_bindir}/gpu-locality
%{_datadir}/bash-completion/completions/gpu-locality
%{_mandir}/man1/*
%{_mandir}/man5/*

%files slurmctld
%license COPYING
%{plugindir}/job_submit_gpu_locality.so
%{_mandir}/man8/job_submit_gpu_locality.8*

%files spank
%license COPYING
%{plugindir}/spank_gpu_locality.so
%{_mandir}/man8/spank_gpu_locality.8*

# SPDX-License-Identifier: GPL-2.0-or-later
# Built by `make rpm`, which defines source_version, slurm_version and plugindir.

%{!?slurm_package:%global slurm_package slurm}
%global slurm_release %(echo %{slurm_version} | cut -d. -f1,2)

Name:           gpu-locality
Version:        %{source_version}
Release:        1.slurm%{slurm_version}%{?dist}
Summary:        Explain and check how Slurm jobs are placed beside their GPUs
License:        GPL-2.0-or-later
Source0:        %{name}-%{version}.tar.gz

BuildRequires:  gcc make pkgconfig(hwloc) pkgconfig(json-c) pkgconfig(lua)
BuildRequires:  %{slurm_package}-devel = %{slurm_version}

%description
gpu-locality puts a Slurm job's GPUs and CPUs on one socket, and binds each task
beside its GPU. This package has the command and the manual.

%package slurmctld
Summary:        The job_submit plugin of gpu-locality, for Slurm controllers
# slurmctld does not start with a plugin that was built for any other version.
Requires:       %{slurm_package} = %{slurm_version}

%description slurmctld
Rewrites GPU jobs at submission, by the user's option and the site's rules.
It does nothing until JobSubmitPlugins in slurm.conf names it.

%package spank
Summary:        The SPANK plugin of gpu-locality, for compute and login nodes
Requires:       %{slurm_package} >= %{slurm_release}
Requires:       %{slurm_package} < %{slurm_release}.999

%description spank
Adds the option --gpu-locality, and binds each task beside its GPU.
It does nothing until plugstack.conf names it.

%global make_variables PREFIX=%{_prefix} PLUGINDIR=%{plugindir} DOCDIR=%{_docdir}/%{name}

%prep
%setup -q

%build
%set_build_flags
%make_build %{make_variables}

%install
%set_build_flags
%make_install %{make_variables}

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

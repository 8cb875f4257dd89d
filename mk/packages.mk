# SPDX-License-Identifier: GPL-2.0-or-later
# `make deb` and `make rpm` leave their packages in $(BUILD)/packages. The version of Slurm is part
# of theirs, so that a rebuild for a newer Slurm is an upgrade.

PACKAGES := $(abspath $(BUILD))/packages
DIST := gpu-locality-$(VERSION)
DIST_FILES := Makefile VERSION COPYING README.md CHANGELOG.md mk common rules binding workers controller job_submit spank cli \
	bench demo docs packaging tests .clang-format .clang-tidy
PACKAGER ?= gpu-locality maintainers <gpu-locality@example.org>

# The package build runs its own make, which must not inherit this one's BUILD.
PACKAGE_ENV = env -u MAKEFLAGS -u MAKELEVEL -u BUILD SLURM_VERSION=$(SLURM_VERSION)

.PHONY: dist deb rpm
dist:
	mkdir -p $(PACKAGES)
	tar -czf $(PACKAGES)/$(DIST).tar.gz --owner=0 --group=0 --mode=u+w,go+rX --exclude=__pycache__ \
		--transform='s,^,$(DIST)/,S' $(DIST_FILES)

deb: dist
	$(RM) -r $(PACKAGES)/$(DIST) $(PACKAGES)/*.deb
	tar -C $(PACKAGES) -xzf $(PACKAGES)/$(DIST).tar.gz
	cp -R $(PACKAGES)/$(DIST)/packaging/debian $(PACKAGES)/$(DIST)
	printf 'gpu-locality (%s) unstable; urgency=medium\n\n  * %s\n\n -- %s  %s\n' \
		$(VERSION)+slurm$(SLURM_VERSION) 'Built for Slurm $(SLURM_VERSION).' '$(PACKAGER)' \
		"$$(date -R)" >$(PACKAGES)/$(DIST)/debian/changelog
	cd $(PACKAGES)/$(DIST) && $(PACKAGE_ENV) SLURM_PLUGINDIR=$(SLURM_PLUGINDIR) \
		dpkg-buildpackage --build=binary --no-sign
	$(RM) -r $(PACKAGES)/$(DIST)

rpm: dist
	$(RM) $(PACKAGES)/*/*.rpm
	$(PACKAGE_ENV) rpmbuild -bb $(RPMFLAGS) packaging/gpu-locality.spec \
		-D '_topdir $(PACKAGES)/rpmbuild' -D '_sourcedir $(PACKAGES)' -D '_rpmdir $(PACKAGES)' \
		-D 'source_version $(VERSION)' -D 'slurm_version $(SLURM_VERSION)' \
		-D 'plugindir $(PLUGINDIR)' $(if $(filter no,$(LUA)),--without lua) \
		$(if $(filter-out /etc/slurm,$(SLURM_SYSCONFDIR)),-D '_slurm_sysconfdir $(SLURM_SYSCONFDIR)')
	$(RM) -r $(PACKAGES)/rpmbuild

# Only RPM's own database can answer BuildRequires.
rpm: RPMFLAGS ?= $(if $(wildcard /etc/debian_version),--nodeps)

.PHONY: test-packages
test-packages: deb rpm
	$(PROVE) $(call suites,packages)

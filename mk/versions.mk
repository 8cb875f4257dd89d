# SPDX-License-Identifier: GPL-2.0-or-later
# `make test-versions`, as root, runs all tests on the Slurm of each Debian suite: 22.05, 24.11 and
# 26.05. This machine serves for its own suite; each other one gets a root under $(BUILD)/roots.

SUITES ?= bookworm trixie forky
OWN_SUITE = $(shell . /etc/os-release && echo $$VERSION_CODENAME)
ROOTS := $(abspath $(BUILD))/roots
MIRROR = $$(apt-get indextargets --format '$$(REPO_URI)' 'Label: Debian' | head -n 1)

.PHONY: test-versions
test-versions:
	$(MAKE) --keep-going --output-sync=none $(addprefix test-on-,$(SUITES))

test-on-$(OWN_SUITE): FORCE
	$(MAKE) test WERROR=1

test-on-%: $(ROOTS)/% FORCE
	mkdir -p $(BUILD)/$*
	GL_ROOT_BINDS=$(abspath $(BUILD)/$*) tests/harness/in-root $< \
		make test WERROR=1 BUILD=$(abspath $(BUILD)/$*)

# Only make goes in: `make test` installs the rest. A mirror's copy of testing soon counts as stale.
.PRECIOUS: $(ROOTS)/%
$(ROOTS)/%: | needs-versions
	$(RM) -r $@.new && mkdir -p $(@D)
	test -n "$(MIRROR)" || apt-get update
	mmdebstrap --variant=apt --include=make --aptopt='Acquire::Check-Valid-Until "false"' \
		--aptopt='Acquire::Retries "3"' $* $@.new "deb $(MIRROR) $* main"
	mv $@.new $@

# SPDX-License-Identifier: GPL-2.0-or-later
# Tests on another Slurm. The last two use Debian roots under $(BUILD)/roots, and take root.
#
#   make test SLURM_PREFIX=dir   all tests on the Slurm that is installed there
#   make test-versions           all tests on the Slurm of each suite: 22.05, 24.11 and 26.05
#   make test-fresh              the demo, the tests and both ways to install, from git and make

# Tests, benchmarks and the demo take Slurm's programs from PATH, and compile small ones of their own.
ifdef SLURM_PREFIX
export PATH := $(abspath $(SLURM_PREFIX)/bin):$(abspath $(SLURM_PREFIX)/sbin):$(PATH)
export CPATH := $(abspath $(SLURM_PREFIX)/include)$(CPATH:%=:%)
export LIBRARY_PATH := $(abspath $(SLURM_LIBDIR))$(LIBRARY_PATH:%=:%)
export LD_RUN_PATH := $(abspath $(SLURM_LIBDIR))
endif

SUITES ?= bookworm trixie forky
OWN_SUITE := $(shell . /etc/os-release && echo $$VERSION_CODENAME)
ROOTS := $(abspath $(BUILD))/roots
KERNEL := $(abspath $(or $(GL_KERNEL_CACHE),$(BUILD)/kernel))
MIRROR = $$(apt-get indextargets --format '$$(REPO_URI)' 'Label: Debian' | head -n 1)

# make_root SUITE,DIRECTORY. `make test` installs the rest. A mirror's copy of testing soon counts
# as stale.
define make_root
$(RM) -r --one-file-system $2 $2.new && mkdir -p $(ROOTS)
test -n "$(MIRROR)" || apt-get update
mmdebstrap --variant=apt --include=git,make --aptopt='Acquire::Check-Valid-Until "false"' \
	--aptopt='Acquire::Retries "3"' --dpkgopt=force-unsafe-io $1 $2.new "deb $(MIRROR) $1 main"
mv $2.new $2
endef

.PHONY: test-versions test-fresh kernel
test-versions:
	$(MAKE) --keep-going $(addprefix test-on-,$(SUITES))

test-on-$(OWN_SUITE): FORCE
	$(MAKE) --keep-going test-all WERROR=1

# The emulated node boots one kernel for all, so that only Slurm differs.
test-on-%: $(ROOTS)/% kernel
	mkdir -p $(BUILD)/$*
	GL_ROOT_BINDS='$(abspath $(BUILD)/$*) $(KERNEL)' GL_KERNEL_CACHE=$(KERNEL) \
		tests/harness/in-root $< make --keep-going test-all WERROR=1 BUILD=$(abspath $(BUILD)/$*)

kernel: needs-node
	GL_KERNEL_CACHE=$(KERNEL) tests/harness/node kernel

.PRECIOUS: $(ROOTS)/%
$(ROOTS)/%: | needs-versions
	$(call make_root,$*,$@)

test-fresh: needs-versions
	$(call make_root,$(OWN_SUITE),$(ROOTS)/fresh)
	GL_ROOT=$(ROOTS)/fresh GL_TEST_LIMIT=7200 $(PROVE) $(call suites,fresh)

# SPDX-License-Identifier: GPL-2.0-or-later
#
#   make test       a first answer from all three layers, in a few minutes
#   make test-all   that, and every other file of those layers
#
# Both install what they lack. `make check` and `make check-rest` are their two parts without that.

UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(sort $(wildcard tests/unit/*_test.c)))
UNIT_SUPPORT := $(filter-out %_test.o,$(call objects,tests/unit))

$(UNIT_TESTS): $(BUILD)/%: $(BUILD)/obj/%.o $(UNIT_SUPPORT) $(LIBBINDING) $(LIBRULES)
	@mkdir -p $(@D)
	$(LINK) $(call pkg,--libs cmocka) $(HWLOC_LIBS) $(LUA_LIBS) $(LDLIBS)

# Tests run at the top of the source tree, write nothing there, and find what was built in GL_BUILD.
TEST_ENV = GL_BUILD=$(abspath $(BUILD)) CMOCKA_MESSAGE_OUTPUT=TAP PYTHONDONTWRITEBYTECODE=1
PROVE = $(TEST_ENV) prove --verbose --timer --exec 'tests/harness/tap $(EMULATOR)'
suites = $(foreach layer,$1,$(sort $(wildcard tests/$(layer)/*.bats)))

# A new file of the cluster or the node is among the rest until it is named here.
FIRST_SUITES := $(call suites,cli) tests/node/two_sockets.bats $(patsubst %,tests/cluster/%.bats, \
	caps doctor launch launchers limits modes placement policy_words quirks report rewrites waiting)
OTHER_LAYERS := cluster node
OTHER_SUITES := $(filter-out $(FIRST_SUITES),$(call suites,$(OTHER_LAYERS)))

# The emulated nodes take their turns beside the other tests, which mostly wait for daemons.
TEST_JOBS ?= 3
PROVE_LAYERS = $(PROVE) --jobs=$(TEST_JOBS) --rules='seq=tests/node/*' --rules='par=**'

.PHONY: test test-all test-rest check check-rest test-unit test-cli test-cluster test-node test-demo demo
test-all: test test-rest

test: needs-test
	$(MAKE) check

test-rest: needs-test
	$(MAKE) check-rest

check: all $(UNIT_TESTS)
	$(PROVE_LAYERS) $(UNIT_TESTS) $(FIRST_SUITES)

check-rest: all
	$(PROVE_LAYERS) $(OTHER_SUITES)

test-unit: $(UNIT_TESTS)
	$(PROVE) $(UNIT_TESTS)

test-cli test-cluster test-node test-demo: test-%: all
	$(PROVE) $(call suites,$*)

demo: needs-demo
	@echo Building in $(BUILD)
	@$(MAKE) --silent all
	@GL_BUILD=$(abspath $(BUILD)) demo/run

.PHONY: practice quirks-page
practice: needs-practice
	@$(MAKE) --silent all
	@GL_BUILD=$(abspath $(BUILD)) demo/practice

quirks-page:
	python3 mk/quirks_page.py >docs/quirks.md

# SPDX-License-Identifier: GPL-2.0-or-later

UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(sort $(wildcard tests/unit/*_test.c)))
UNIT_SUPPORT := $(filter-out %_test.o,$(call objects,tests/unit))

$(UNIT_TESTS): $(BUILD)/%: $(BUILD)/obj/%.o $(UNIT_SUPPORT) $(LIBBINDING) $(LIBRULES)
	@mkdir -p $(@D)
	$(LINK) $(call pkg,--libs cmocka) $(HWLOC_LIBS) $(LUA_LIBS) $(LDLIBS)

# Tests run at the top of the source tree, write nothing there, and find what was built in GL_BUILD.
TEST_ENV = GL_BUILD=$(abspath $(BUILD)) CMOCKA_MESSAGE_OUTPUT=TAP PYTHONDONTWRITEBYTECODE=1
PROVE = $(TEST_ENV) prove --verbose --timer --exec tests/harness/tap
suites = $(foreach layer,$1,$(sort $(wildcard tests/$(layer)/*.bats)))

.PHONY: test check test-unit test-cli test-cluster test-node test-demo demo
test: needs-test
	$(MAKE) check

# Every layer runs, also after one has failed, and prove sums them up at the end. The emulated nodes
# take their turns beside the other tests, which mostly wait for daemons.
TEST_JOBS ?= 2
check: all $(UNIT_TESTS)
	$(PROVE) --jobs=$(TEST_JOBS) --rules='seq=tests/node/*' --rules='seq=**' \
		$(UNIT_TESTS) $(call suites,cli cluster node)

test-unit: $(UNIT_TESTS)
	$(PROVE) $(UNIT_TESTS)

test-cli test-cluster test-node test-demo: test-%: all
	$(PROVE) $(call suites,$*)

demo: needs-demo
	@echo Building in $(BUILD)
	@$(MAKE) --silent all
	@GL_BUILD=$(abspath $(BUILD)) demo/run

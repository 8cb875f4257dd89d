# SPDX-License-Identifier: GPL-2.0-or-later

UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(sort $(wildcard tests/unit/*_test.c)))
UNIT_SUPPORT := $(filter-out %_test.o,$(call objects,tests/unit))

$(UNIT_TESTS): $(BUILD)/%: $(BUILD)/obj/%.o $(UNIT_SUPPORT) $(LIBBINDING) $(LIBRULES)
	@mkdir -p $(@D)
	$(LINK) $(call pkg,--libs cmocka) $(HWLOC_LIBS) $(LUA_LIBS) $(LDLIBS)

# Tests run at the top of the source tree, write nothing there, and find what was built in GL_BUILD.
TEST_ENV = GL_BUILD=$(abspath $(BUILD)) CMOCKA_MESSAGE_OUTPUT=TAP PYTHONDONTWRITEBYTECODE=1
PROVE = $(TEST_ENV) prove --verbose --timer

.PHONY: test-unit
test-unit: $(UNIT_TESTS)
	$(PROVE) --exec '' $(UNIT_TESTS)

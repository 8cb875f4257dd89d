# SPDX-License-Identifier: GPL-2.0-or-later
# libFuzzer, under ASan and UBSan. tests/fuzz/run says how to add a target.
#
#   make fuzz [FUZZ_SECONDS=600] [FUZZ='option tag']   until each target has had that much CPU time
#   make fuzz-quick                                    the same few inputs every time, for CI

FUZZ := $(patsubst tests/fuzz/%_fuzz.c,%,$(sort $(wildcard tests/fuzz/*_fuzz.c)))
FUZZ_SECONDS ?= 600
FUZZ_RUNS ?= 5000
FUZZ_CC ?= clang

FUZZ_BUILD := $(BUILD)/tests/fuzzing
FUZZERS := $(FUZZ:%=$(FUZZ_BUILD)/%_fuzz)
FUZZ_SUPPORT := $(filter-out %_fuzz.o,$(call objects,tests/fuzz))

.PHONY: fuzz fuzz-quick fuzzers
fuzz: fuzzers
	$(PROVE) --exec tests/fuzz/run $(FUZZERS) :: seconds $(FUZZ_SECONDS)

fuzz-quick: fuzzers
	$(PROVE) --exec tests/fuzz/run $(FUZZERS) :: runs $(FUZZ_RUNS)

fuzzers:
	$(MAKE) BUILD=$(FUZZ_BUILD) CC=$(FUZZ_CC) CFLAGS='-O1 -g' \
		SANITIZE=address,undefined,fuzzer-no-link $(FUZZERS)

# A target that needs objects from outside the libraries names them: $(BUILD)/x_fuzz: $(BUILD)/obj/...
$(FUZZ:%=$(BUILD)/%_fuzz): $(BUILD)/%: $(BUILD)/obj/tests/fuzz/%.o $(FUZZ_SUPPORT) $(LIBBINDING) $(LIBRULES)
	$(LINK) $(LIBRULES) -fsanitize=fuzzer $(HWLOC_LIBS) $(JSON_LIBS) $(LUA_LIBS)

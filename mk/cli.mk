# SPDX-License-Identifier: GPL-2.0-or-later
#
#   make test-explain [EXPLAIN_JOBS=5000] [SEED=2]   explain against the controller, at length

EXPLAIN_JOBS ?= 5000

$(BUILD)/sbatch_fuzz: $(call objects,cli/sbatch) $(BUILD)/obj/cli/output.o

.PHONY: test-explain
test-explain: all
	GL_EXPLAIN_JOBS=$(EXPLAIN_JOBS) GL_SEED=$(or $(SEED),2) GL_TEST_LIMIT=7200 \
		$(PROVE) tests/cluster/explain.bats

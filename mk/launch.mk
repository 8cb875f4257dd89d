# SPDX-License-Identifier: GPL-2.0-or-later
#
#   make odd-steps [ODD_STEPS=1000] [SEED=1]   steps with odd options and environments
#   make test-launch                           all that tests the SPANK plugin
#   make bench-step [STEP_PAIRS=200]           what it costs a step to start; as root
#
# With SANITIZE=address,undefined and another BUILD, the first two put the sanitizers into the
# real clients and daemons.

ODD_STEPS ?= 1000
STEP_PAIRS ?= 200

.PHONY: odd-steps test-launch bench bench-step
odd-steps: $(SPANK)
	GL_ODD_STEPS=$(ODD_STEPS) GL_SANITIZE=$(SANITIZE) GL_SEED=$(SEED) $(TEST_ENV) \
		bats --tap --print-output-on-failure --filter '^odd options' tests/cluster/launch.bats

test-launch: all $(BUILD)/tests/unit/discover_test
	GL_SLOW=1 GL_TEST_LIMIT=3600 $(PROVE) $(BUILD)/tests/unit/discover_test \
		$(patsubst %,tests/cluster/%.bats,option launch launch_mpirun workers) $(call suites,node)

bench:: bench-step
bench-step: $(SPANK)
	$(TEST_ENV) taskset --cpu-list 0,1 tests/harness/cluster run 'node g1 cores=2 gpus=1,1' 'plugins spank' -- \
		sh -c 'tests/cluster/launch/hardware 0 1 && salloc --quiet -n2 --gpus=2 python3 bench/step/cost.py $(STEP_PAIRS)'

# The test compiles it with mpicc; this is for lint.
$(BUILD)/obj/tests/node/mpi_where.o $(BUILD)/lint/tests/node/mpi_where.tidy: \
	private GL_CPPFLAGS += $(call pkg,--cflags ompi-c)

# SPDX-License-Identifier: GPL-2.0-or-later
#
#   make bench-binding    the planner, discovery and `plan`, each beside hwloc
#   make test-optimum     the planner against an exhaustive search and against Slurm, on more steps

SYSFS_TREE := $(addprefix $(BUILD)/obj/tests/unit/,sysfs_tree.o layout.o)

$(BUILD)/sysfs_fuzz: $(SYSFS_TREE)

$(BUILD)/tests/bench/binding: $(BUILD)/obj/bench/binding.o $(SYSFS_TREE) $(LIBBINDING) $(LIBRULES)
	@mkdir -p $(@D)
	$(LINK) $(HWLOC_LIBS)

.PHONY: bench bench-binding test-optimum
bench:: bench-binding

bench-binding: $(BUILD)/tests/bench/binding $(COMMAND)
	$< $(abspath $(COMMAND))

test-optimum: $(addprefix $(BUILD)/tests/unit/,plan_optimum_test plan_harm_test)
	GL_PLAN_CASES=100000 $(PROVE) $^

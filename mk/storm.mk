# SPDX-License-Identifier: GPL-2.0-or-later
# Faults and load in a real slurmctld; each program in tests/storm says what it does.
#
#   make storm [STORM_JOBS=20000]   with SANITIZE=address,undefined or thread too, in another BUILD
#   make storm-heap [HEAP_JOBS=5000]
#   make storm-caps [CAPS_JOBS=400] [SEED=1]
#   make storm-quick                a slice of each, for CI

STORM_JOBS ?= 20000
HEAP_JOBS ?= 5000
CAPS_JOBS ?= 400
SEED ?= 1
HEAP_METER := $(BUILD)/tests/heap_meter.so
OWN_MOUNTS = unshare --mount $$(test $$(id -u) = 0 || echo --map-current-user --keep-caps)
# Slurm is not built for TSan, which would take its own work for races. Its backup
# controller leaves a thread unjoined.
STORM_ENV = $(TEST_ENV) PYTHONPATH=$(abspath tests/harness) \
	TSAN_OPTIONS=ignore_noninstrumented_modules=1:report_thread_leaks=0

.PHONY: storm storm-heap storm-caps storm-quick
storm: $(JOB_SUBMIT)
	$(STORM_ENV) $(OWN_MOUNTS) tests/storm/storm.py $(STORM_JOBS)

storm-heap: $(JOB_SUBMIT) $(HEAP_METER)
	$(STORM_ENV) $(OWN_MOUNTS) tests/storm/heap.py $(HEAP_JOBS) $(HEAP_METER)

$(HEAP_METER): $(BUILD)/obj/tests/storm/heap_meter.o
	@mkdir -p $(@D)
	$(LINK) -shared

storm-quick:
	$(MAKE) storm storm-heap storm-caps STORM_JOBS=400 HEAP_JOBS=500 CAPS_JOBS=60

storm-caps: $(JOB_SUBMIT)
	$(STORM_ENV) tests/storm/caps.py $(CAPS_JOBS) $(SEED)

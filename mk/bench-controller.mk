# SPDX-License-Identifier: GPL-2.0-or-later
#
#   make bench-controller [CONTROLLER='--only hook --rounds 30']   the tables of docs/figures.md

STOPWATCH := $(BUILD)/bench/job_submit_stopwatch.so
SUBMITTER := $(BUILD)/bench/controller-submit
LATENCY := $(BUILD)/bench/controller-latency

$(STOPWATCH): $(BUILD)/obj/bench/controller/stopwatch.o
	@mkdir -p $(@D)
	$(LINK) -shared

$(SUBMITTER): $(BUILD)/obj/bench/controller/submit.o
	@mkdir -p $(@D)
	$(LINK) $(SLURM_LIBS)

$(LATENCY): $(BUILD)/obj/bench/controller/latency.o $(call objects,controller) $(LIBRULES)
	@mkdir -p $(@D)
	$(LINK) $(SLURM_LIBS) $(LUA_LIBS)

.PHONY: bench bench-controller
bench:: bench-controller
bench-controller: $(JOB_SUBMIT) $(STOPWATCH) $(SUBMITTER) $(LATENCY)
	@echo Slurm $(SLURM_VERSION)
	$(TEST_ENV) PYTHONPATH=tests/harness python3 bench/controller $(CONTROLLER)

# SPDX-License-Identifier: GPL-2.0-or-later
#
#   make bench-report [REPORT='--running 10000']   report's time, beside scontrol's

$(BUILD)/bench/report-fill: $(BUILD)/obj/bench/controller/fill.o
	@mkdir -p $(@D)
	$(LINK) $(SLURM_LIBS)

.PHONY: bench bench-report
bench:: bench-report
bench-report: all $(BUILD)/bench/report-fill
	@echo Slurm $(SLURM_VERSION)
	$(TEST_ENV) PYTHONPATH=tests/harness python3 bench/controller/report_cost.py $(REPORT)

# SPDX-License-Identifier: GPL-2.0-or-later
# `make replay` measures what docs/figures.md reports, and leaves its tables and plot in
# $(BUILD)/bench. REPLAY='--seeds 1 --hours 8' makes it shorter; REPLAY=--help lists the rest.

REPLAY_CLIENT := $(BUILD)/bench/replay-client
REPLAY_ENV = $(TEST_ENV) PYTHONPATH=tests/harness

$(REPLAY_CLIENT): $(BUILD)/obj/bench/replay/client.o
	@mkdir -p $(@D)
	$(LINK) $(SLURM_LIBS)

.PHONY: replay test-replay
replay: needs-replay
	$(MAKE) all $(REPLAY_CLIENT)
	$(REPLAY_ENV) python3 bench/replay $(REPLAY) | tee $(BUILD)/bench/replay.json
	$(REPLAY_ENV) python3 bench/replay/report.py $(BUILD)/bench/replay.{json,svg}
replay: SHELL := bash -o pipefail

test-replay: all $(REPLAY_CLIENT)
	$(PROVE) $(call suites,replay)

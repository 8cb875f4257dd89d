# SPDX-License-Identifier: GPL-2.0-or-later
#
#   make bench-history   what "gpu-locality replay" takes for a million jobs, beside awk

.PHONY: bench bench-history
bench:: bench-history
bench-history: all needs-history
	$(TEST_ENV) python3 bench/history/cost.py

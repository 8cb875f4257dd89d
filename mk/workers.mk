# SPDX-License-Identifier: GPL-2.0-or-later
#
#   make test-workers    real PyTorch; accelerate and Apptainer too, if they are in PATH or named
#                        by GL_ACCELERATE and GL_APPTAINER
#   make bench-workers   what the follower costs, and how soon it binds a worker

.PHONY: test-workers bench bench-workers
test-workers: all needs-workers
	GL_TEST_LIMIT=3600 $(PROVE) $(call suites,workers)

bench:: bench-workers
bench-workers: all needs-workers
	$(TEST_ENV) tests/harness/cluster run 'node g1 cores=2 gpus=1,1' 'plugins spank' -- \
		python3 bench/workers/cost.py

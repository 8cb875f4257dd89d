# SPDX-License-Identifier: GPL-2.0-or-later
# Quick slices under the sanitizers, each in a build of its own. The plugins run in the real daemons.
#
#   make test-asan   the libraries, the storm and odd steps, under ASan and UBSan
#   make test-tsan   the storm, for the controller's threads

.PHONY: test-asan test-tsan
test-asan:
	$(MAKE) --keep-going BUILD=$(BUILD)/tests/asan SANITIZE=address,undefined \
		test-unit storm STORM_JOBS=400 odd-steps ODD_STEPS=40

test-tsan:
	$(MAKE) BUILD=$(BUILD)/tests/tsan SANITIZE=thread storm STORM_JOBS=400

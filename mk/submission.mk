# SPDX-License-Identifier: GPL-2.0-or-later

.PHONY: test-random
test-random: all
	GL_REQUESTS=200 GL_CLUSTERS=10 $(PROVE) tests/cluster/random.bats

# SPDX-License-Identifier: GPL-2.0-or-later
# Sends the unit tests' allocations through tests/unit/failing_allocation.c.

ALLOCATORS := malloc calloc realloc reallocarray strdup strndup open_memstream

$(BUILD)/tests/unit/%_test: GL_LDFLAGS += $(foreach name,$(ALLOCATORS),-Xlinker --wrap=$(name))

# SPDX-License-Identifier: GPL-2.0-or-later
# The test of the rules file's watch links those parts of the plugin, and keeps the time itself.

$(BUILD)/tests/unit/rules_watch_test: \
	$(patsubst %,$(BUILD)/obj/job_submit/%.o,rules_watch file_stamps state_file)
$(BUILD)/tests/unit/rules_watch_test: GL_LDFLAGS += -Xlinker --wrap=clock_gettime
$(BUILD)/tests/unit/rules_watch_test: LDLIBS += $(LIBRULES) $(LUA_LIBS)

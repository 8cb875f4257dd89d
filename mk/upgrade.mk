# SPDX-License-Identifier: GPL-2.0-or-later
#
#   make test-upgrade [OLD_RELEASE=commit]   upgrades a live cluster in place; it needs the git history

OLD_RELEASE ?= 43ce902
OLD_TREE := $(abspath $(BUILD))/tests/release-$(OLD_RELEASE)

$(OLD_TREE)/Makefile:
	mkdir -p $(@D) && git archive --output=$(@D).tar $(OLD_RELEASE) && tar -xf $(@D).tar -C $(@D)

.PHONY: test-upgrade
test-upgrade: all $(OLD_TREE)/Makefile
	$(MAKE) -C $(OLD_TREE) BUILD=$(OLD_TREE)/build WERROR=
	GL_OLD_BUILD=$(OLD_TREE)/build $(PROVE) $(call suites,upgrade)

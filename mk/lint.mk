# SPDX-License-Identifier: GPL-2.0-or-later
# `make lint ONLY=binding/%` checks just the files that match.

ONLY := %
SOURCE_DIRS := $(wildcard common rules binding workers controller job_submit spank cli tests bench demo mk packaging .ci)
C_FILES = $(filter $(ONLY),$(sort $(shell find $(SOURCE_DIRS) -name '*.[ch]')))
SHELL_FILES = $(filter $(ONLY),$(sort $(shell find $(SOURCE_DIRS) -name '*.bash' -o -name '*.bats'; \
	grep -rlE '^.!/.*[/ ](ba)?sh$$' $(SOURCE_DIRS) --exclude='*.bats' --exclude='*.py')))
PYTHON_FILES = $(filter $(ONLY),$(sort $(shell find $(SOURCE_DIRS) -name '*.py')))
TYPED_FILES = $(filter-out tests/%,$(PYTHON_FILES))

.PHONY: lint lint-format lint-shell lint-python lint-tidy format
lint: lint-format lint-shell lint-python lint-tidy

lint-format:
	$(if $(C_FILES),clang-format --dry-run --Werror $(C_FILES))

lint-shell:
	$(if $(SHELL_FILES),shellcheck --external-sources $(SHELL_FILES))

# Programs in different folders may have modules of the same name, so mypy takes a folder at a time.
lint-python:
	$(if $(PYTHON_FILES),pyflakes3 $(PYTHON_FILES))
	@for folder in $(sort $(dir $(TYPED_FILES))); do \
		(set -x; MYPYPATH=tests/harness mypy --strict --cache-dir=$(BUILD)/lint/mypy $$folder*.py) || exit; \
	done

lint-tidy: $(patsubst %.c,$(BUILD)/lint/%.tidy,$(filter %.c,$(C_FILES)))

# The object stands for the source and every header that it includes.
.PRECIOUS: $(BUILD)/obj/%.o
$(BUILD)/lint/%.tidy: $(BUILD)/obj/%.o .clang-tidy
	clang-tidy --quiet $*.c -- $(GL_CPPFLAGS) -std=c11 -Wall -Wextra -fno-caret-diagnostics
	@mkdir -p $(@D) && touch $@

format:
	clang-format -i $(C_FILES)

# SPDX-License-Identifier: GPL-2.0-or-later
# The plugins go where Slurm looks for its own, unless a PREFIX is given that is elsewhere.

SLURM_LIBDIR ?= $(dir $(realpath $(shell $(CC) -print-file-name=libslurm.so 2>/dev/null)))
SLURM_PLUGINDIR := $(abspath $(firstword $(wildcard $(addprefix $(SLURM_LIBDIR)/,slurm-wlm slurm))))
PLUGINDIR := $(or $(filter $(PREFIX:/=)/%,$(SLURM_PLUGINDIR)),$(or $(PREFIX),/usr/local)/lib/slurm)
PREFIX ?= /usr/local
BINDIR = $(PREFIX)/bin
MANDIR = $(PREFIX)/share/man
DOCDIR = $(PREFIX)/share/doc/gpu-locality
COMPLETION = $(PREFIX)/share/bash-completion/completions/gpu-locality

MAN_PAGES := $(wildcard docs/man/*.[1-8])
DOCS := README.md $(wildcard docs/*.md docs/*.svg rules/examples/*)
man_path = $(MANDIR)/man$(subst .,,$(suffix $1))/$(notdir $1)
doc_path = $(DOCDIR)/$(1:rules/%=%)

define install_data
install -D -m 644 $1 "$(DESTDIR)$2"

endef

# install(1) replaces a file instead of rewriting it, so a running daemon keeps the old plugin.
.PHONY: install uninstall
install: all
	install -D -m 755 -t "$(DESTDIR)$(PLUGINDIR)" $(JOB_SUBMIT) $(SPANK)
	install -D -m 755 -t "$(DESTDIR)$(BINDIR)" $(COMMAND)
	$(call install_data,cli/gpu-locality.bash,$(COMPLETION))
	$(foreach file,$(MAN_PAGES),$(call install_data,$(file),$(call man_path,$(file))))
	$(foreach file,$(DOCS),$(call install_data,$(file),$(call doc_path,$(file))))
ifneq ($(PLUGINDIR),$(SLURM_PLUGINDIR))
	@echo "Slurm finds the plugins once PluginDir in slurm.conf includes $(PLUGINDIR)"
endif

uninstall:
	$(RM) $(foreach file,$(addprefix $(PLUGINDIR)/,$(notdir $(JOB_SUBMIT) $(SPANK))) \
		$(BINDIR)/$(notdir $(COMMAND)) $(COMPLETION) \
		$(foreach page,$(MAN_PAGES),$(call man_path,$(page))) \
		$(foreach doc,$(DOCS),$(call doc_path,$(doc))),"$(DESTDIR)$(file)")
	test ! -d "$(DESTDIR)$(DOCDIR)" || find "$(DESTDIR)$(DOCDIR)" -type d -empty -delete

# SPDX-License-Identifier: GPL-2.0-or-later
#
#   make                    both plugins and the command, in $(BUILD)
#   make install            honours DESTDIR and PREFIX; also uninstall, deb and rpm
#   make demo, test, lint
#
#   BUILD=dir               where everything is written; the source tree may be read-only
#   SLURM_PREFIX=dir        for a Slurm that is installed under a prefix of its own
#   SLURM_SYSCONFDIR=dir    where slurm.conf is, if not in /etc/slurm or SLURM_PREFIX/etc
#   LUA=no                  without LuaRules=; by default Lua 5.4 or 5.3 is used if it is there
#   WERROR=1                warnings are errors
#   SANITIZE=address,undefined or SANITIZE=thread

BUILD ?= build
VERSION := $(file <VERSION)
PKG_CONFIG ?= pkg-config
CFLAGS ?= -O2 -g $(if $(SANITIZE),,-U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=2)

pkg = $(shell $(PKG_CONFIG) --silence-errors $1 2>/dev/null)

# Distributions disagree on the name of Lua's pkg-config file.
ifneq ($(LUA),no)
LUA_PKG := $(firstword $(foreach name,lua5.4 lua-5.4 lua lua5.3 lua-5.3, \
	$(if $(filter 5.4% 5.3%,$(call pkg,--modversion $(name))),$(name))))
endif
ifeq ($(LUA)$(LUA_PKG),yes)
$(error LUA=yes, but pkg-config finds neither Lua 5.4 nor 5.3)
endif

ifdef SLURM_PREFIX
SLURM_LIBDIR ?= $(patsubst %/,%,$(dir $(firstword $(wildcard $(SLURM_PREFIX)/lib*/libslurm.so))))
SLURM_CPPFLAGS := -I$(SLURM_PREFIX)/include
SLURM_LDFLAGS := $(foreach dir,$(SLURM_LIBDIR),-L$(dir) -Xlinker -rpath=$(dir))
endif

HWLOC_LIBS := $(call pkg,--libs hwloc)
JSON_LIBS := $(call pkg,--libs json-c)
LUA_LIBS := $(if $(LUA_PKG),$(call pkg,--libs $(LUA_PKG)))
SLURM_LIBS := $(SLURM_LDFLAGS) -lslurm

SLURM_SYSCONFDIR ?= $(if $(SLURM_PREFIX),$(SLURM_PREFIX)/etc,/etc/slurm)

GL_CPPFLAGS := -D_GNU_SOURCE -I. -DGL_VERSION='"$(VERSION)"' $(if $(LUA_PKG),-DGL_HAVE_LUA) \
	-DGL_SLURM_SYSCONFDIR='"$(SLURM_SYSCONFDIR)"' \
	$(SLURM_CPPFLAGS) $(foreach name,hwloc json-c $(LUA_PKG),$(call pkg,--cflags $(name)))
GL_CFLAGS := -std=c11 -Wall -Wextra -Wformat-security $(if $(filter 1,$(WERROR)),-Werror) \
	-pthread -fPIC -fno-semantic-interposition -fno-plt -fstack-protector-strong -fstack-clash-protection \
	$(if $(SANITIZE),-fsanitize=$(SANITIZE) -fno-sanitize-recover=all -fno-omit-frame-pointer)
GL_LDFLAGS := -Wl,--as-needed,-z,relro,-z,now,-z,noexecstack

COMPILE = $(CC) $(GL_CPPFLAGS) $(CPPFLAGS) $(GL_CFLAGS) $(CFLAGS)
LINK = $(CC) $(GL_CFLAGS) $(CFLAGS) $(GL_LDFLAGS) $(LDFLAGS) -o $@ $(filter %.o %.a,$^)

# As "24.11.5", from the header that the plugins take their version from.
SLURM_VERSION := $(shell number=$$(echo SLURM_VERSION_NUMBER | $(CC) $(SLURM_CPPFLAGS) $(CPPFLAGS) \
	-include slurm/slurm_version.h -E -P - 2>/dev/null) && \
	printf %d.%02d.%d $$((number >> 16)) $$((number >> 8 & 255)) $$((number & 255)))

objects = $(patsubst %.c,$(BUILD)/obj/%.o,$(sort $(wildcard $(addsuffix /*.c,$1))))

JOB_SUBMIT := $(BUILD)/job_submit_gpu_locality.so
SPANK := $(BUILD)/spank_gpu_locality.so
COMMAND := $(BUILD)/gpu-locality
LIBRULES := $(BUILD)/obj/librules.a
LIBBINDING := $(BUILD)/obj/libbinding.a

.PHONY: all clean FORCE
.DELETE_ON_ERROR:
all: $(JOB_SUBMIT) $(SPANK) $(COMMAND)

# The plugins take Slurm's symbols from the process that loads them. nodelete keeps the code of
# the plugin's thread mapped after dlclose.
$(JOB_SUBMIT): $(call objects,job_submit controller) $(LIBRULES) mk/job_submit.map
	$(LINK) -shared -Wl,-z,nodelete,--version-script=mk/job_submit.map $(LUA_LIBS) -ldl

$(SPANK): $(call objects,spank workers) $(LIBBINDING) $(LIBRULES) mk/spank.map
	$(LINK) -shared -Wl,--version-script=mk/spank.map $(HWLOC_LIBS)

$(COMMAND): $(call objects,cli cli/* controller workers) $(BUILD)/obj/spank/hardware.o \
		$(LIBBINDING) $(LIBRULES)
	$(LINK) -pie $(SLURM_LIBS) $(HWLOC_LIBS) $(JSON_LIBS) $(LUA_LIBS) -ldl

$(LIBRULES): $(call objects,common rules/*)
$(LIBBINDING): $(call objects,binding)
$(BUILD)/obj/%.a: $(BUILD)/obj/flags
	$(RM) $@ && $(AR) rcs $@ $(filter %.o,$^)

$(BUILD)/obj/%.o: %.c $(BUILD)/obj/flags
	@mkdir -p $(@D)
	$(COMPILE) -MMD -MP -c -o $@ $<

# An upgraded Slurm's headers can be older than our objects, so its version is compared, not a date.
# The lists of headers name BUILD as it was spelled.
$(BUILD)/obj/flags: export FLAGS := $(SLURM_VERSION) $(BUILD) $(COMPILE) $(LDFLAGS)
$(BUILD)/obj/flags: FORCE
	$(if $(SLURM_VERSION),,$(error $(CC) finds no slurm/slurm_version.h: \
		install Slurm's development package, or set SLURM_PREFIX))
	@mkdir -p $(@D)
	@test "$$FLAGS" = "$$(cat $@ 2>/dev/null)" || printf '%s\n' "$$FLAGS" >$@

clean:
	$(RM) -r $(JOB_SUBMIT) $(SPANK) $(COMMAND) $(addprefix $(BUILD)/,obj tests lint packages)

include $(sort $(wildcard mk/*.mk))
-include $(wildcard $(BUILD)/obj/*/*.d $(BUILD)/obj/*/*/*.d)

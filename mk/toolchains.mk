# SPDX-License-Identifier: GPL-2.0-or-later
# Everything is built with -Werror, and the unit tests run, under $(BUILD)/tests.
#
#   make test-clang     clang, with Lua 5.3
#   make test-el8       the compiler and libraries of Enterprise Linux 8; it takes micromamba
#   make test-aarch64   a cross build, run under qemu-user; it takes root

TOOLCHAIN_GOALS = WERROR=1 BUILD=$(BUILD)/tests/$(@:test-%=%) all test-unit

.PHONY: test-clang test-el8 test-aarch64
test-clang: needs-clang
	$(MAKE) $(TOOLCHAIN_GOALS) CC=clang LUA_PKG=lua5.3

# conda-forge has no hwloc 2.2, so this is an older one. cmocka and Slurm are this machine's.
# libslurm wants a newer glibc, so the command is linked but not run.
EL8 := $(abspath $(BUILD))/roots/el8
EL8_LIBC = $(EL8)/x86_64-conda-linux-gnu/sysroot/lib64
test-el8: | $(EL8)/lib/libslurm.so
	PKG_CONFIG_LIBDIR=$(EL8)/lib/pkgconfig $(EL8)/bin/make $(TOOLCHAIN_GOALS) SLURM_PREFIX=$(EL8) \
		CC=$(EL8)/bin/x86_64-conda-linux-gnu-gcc LDFLAGS=-Wl,--allow-shlib-undefined LDLIBS=-lcmocka \
		EMULATOR='$(EL8_LIBC)/ld-2.28.so --library-path $(EL8_LIBC):$(EL8)/lib'

$(EL8)/lib/libslurm.so: | needs-el8
	$(RM) -r $(EL8)
	micromamba create --yes --quiet --prefix $(EL8) --override-channels --channel conda-forge \
		gcc_impl_linux-64=8.5 sysroot_linux-64=2.28 make=4.2.1 libhwloc=2.0.3 libxml2=2.9 \
		json-c=0.13.1 lua=5.3
	$(RM) $(EL8)/include/iconv.h
	ln -s /usr/include/slurm /usr/include/cmocka.h $(EL8)/include
	ln -s /usr/lib/x86_64-linux-gnu/libcmocka.so* /usr/lib/x86_64-linux-gnu/libslurm.so $(EL8)/lib

AARCH64 := $(abspath $(BUILD))/roots/aarch64
test-aarch64: | $(AARCH64)
	PKG_CONFIG_SYSROOT_DIR=$(AARCH64) PKG_CONFIG_LIBDIR=$(AARCH64)/usr/lib/aarch64-linux-gnu/pkgconfig \
		$(MAKE) $(TOOLCHAIN_GOALS) CC='aarch64-linux-gnu-gcc --sysroot=$(AARCH64)' \
		AR=aarch64-linux-gnu-ar EMULATOR='qemu-aarch64 -L $(AARCH64)'

$(AARCH64): | needs-aarch64
	$(RM) -r --one-file-system $@.new && mkdir -p $(ROOTS)
	mmdebstrap --variant=extract --arch=arm64 --skip=check/qemu \
		--include='libc6-dev libslurm-dev libhwloc-dev libjson-c-dev liblua5.4-dev libcmocka-dev' \
		$(OWN_SUITE) $@.new "deb $(MIRROR) $(OWN_SUITE) main"
	mv $@.new $@

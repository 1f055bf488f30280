# `make check-aarch64` builds everything for 64-bit Arm and runs the kernel tests under qemu.

SYSROOT = $(abspath $(BUILD)/aarch64-sysroot)
ARM_LIBS = $(SYSROOT)/usr/lib/aarch64-linux-gnu:$(SYSROOT)/lib/aarch64-linux-gnu

$(SYSROOT)/complete: | $(DEPS)
	scripts/aarch64-sysroot $(@D)
	touch $@

.PHONY: check-aarch64
check-aarch64: $(SYSROOT)/complete | $(DEPS)
	PKG_CONFIG_SYSROOT_DIR=$(SYSROOT) PKG_CONFIG_LIBDIR=$(SYSROOT)/usr/lib/aarch64-linux-gnu/pkgconfig \
	CK_RUN_CASE=kernels $(MAKE) all check-unit BUILD=$(BUILD)/aarch64 \
		CC=aarch64-linux-gnu-gcc AR=aarch64-linux-gnu-ar \
		CPPFLAGS=--sysroot=$(SYSROOT) LDFLAGS='--sysroot=$(SYSROOT) -Wl,-rpath-link,$(ARM_LIBS)' \
		EMULATOR='qemu-aarch64 -L $(SYSROOT)'

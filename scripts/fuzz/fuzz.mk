# `make fuzz` runs libFuzzer on each of our parsers in turn; ONLY=wav picks one.

FUZZ_SECONDS ?= 600
FUZZERS = $(or $(ONLY),$(basename $(notdir $(wildcard scripts/fuzz/*.c))))
FUZZ_FLAGS = -O1 -g -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all

.PHONY: fuzz
fuzz: | $(DEPS)
	$(MAKE) BUILD=$(BUILD)/fuzz CC=clang CFLAGS='$(FUZZ_FLAGS)' $(FUZZERS:%=$(BUILD)/fuzz/fuzzers/%)
	for name in $(FUZZERS); do \
		scripts/fuzz/run $(BUILD)/fuzz/fuzzers/$$name $(FUZZ_SECONDS) || exit; \
	done

$(BUILD)/fuzzers/%: $(BUILD)/obj/scripts/fuzz/%.o $(LIBRARY)
	@mkdir -p $(@D)
	$(LINK) -fsanitize=fuzzer -o $@ $^ $(LIBS)

# Command-line regressions. Each testdata/cases/NAME.sh holds functions named case_*; its target
# is a list of their outcomes. `make check-cases CASES=aec` runs one file, and ONLY=PATTERN the
# cases whose names match.

CASES ?= $(basename $(notdir $(wildcard testdata/cases/*.sh)))
OUTCOMES := $(CASES:%=$(BUILD)/cases/%.outcomes)

$(BUILD)/cases/%.outcomes: testdata/cases/%.sh $(PROGRAMS) FORCE
	@mkdir -p $(@D)
	@testdata/run-cases $(BUILD)/bin $< '$(ONLY)' > $@

check-cases: $(OUTCOMES)
	@awk '$$1 == "pass" { passed++ } $$1 == "FAIL" { failed++; print } \
		END { printf "%d passed, %d failed\n", passed, failed; exit failed > 0 }' $^ < /dev/null

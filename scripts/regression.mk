# An echo regression run. Copy this Makefile into a folder of recordings, named NAME-mic.EXT and
# NAME-far.EXT, and run `make -k -j8`. It cleans each call into results/ and holds the report to
# the thresholds below. A call is cleaned again only when it, aec or this file has changed.

AEC ?= aec
AECFLAGS = --threads 1

MIN_ECHO_REMOVED_DB = 10
MAX_WARNINGS = 0

# One call can have its own:
# check-speakerphone: MIN_ECHO_REMOVED_DB = 6

MICROPHONES := $(wildcard *-mic.*)
CALLS := $(patsubst %-mic,%,$(basename $(MICROPHONES)))
RULES := $(lastword $(MAKEFILE_LIST))
PROGRAM := $(shell command -v $(AEC) | sed 's/ /\\ /g')

.PHONY: check clean $(CALLS:%=check-%)
.DELETE_ON_ERROR:
.SECONDEXPANSION:

check: $(CALLS:%=check-%)
	@$(if $(CALLS),echo '$(words $(CALLS)) passed',$(error no recordings named NAME-mic.EXT here))

$(CALLS:%=check-%): check-%: results/%.json
	@jq -e '.echo_removed_db >= $(MIN_ECHO_REMOVED_DB) and (.warnings | length) <= $(MAX_WARNINGS)' \
		$< > /dev/null || { echo "FAIL $*: $$(jq -c '{echo_removed_db, warnings}' $<)"; false; }

$(CALLS:%=results/%.json): $(PROGRAM) $(RULES)

# aec names its outputs only once all are complete, so even a killed run leaves no false target.
results/%.wav results/%.json: $$(wildcard $$*-mic.*) $$(wildcard $$*-far.*)
	@mkdir -p results
	$(AEC) $(AECFLAGS) -r $(or $(wildcard $*-far.*),$*-far.wav) $< -o results/$*.wav --report results/$*.json

clean:
	rm -rf results

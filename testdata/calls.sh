# shellcheck shell=bash
# Small calls for the cases on batches.

# shellcheck source=testdata/tools.sh
. "$TESTDATA/tools.sh"

# shellcheck disable=SC2016,SC2034
AWKWARD_NAME=$'-a \'b\' "c" $(touch hacked) `d` {} {.} *[e]? \\ ;&|#~:\t\n\xff é'

# make_call PREFIX [EFFECT]...: PREFIXfar.wav, and its echo in PREFIXmic.wav.
make_call() {
	mkdir -p -- "$(dirname -- "$1x")"
	sox -R -r 8000 -n -b 16 made-far.wav synth 2 noise gain -20
	sox -R made-far.wav made-mic.wav "${@:2}" gain -6 pad 0.02 trim 0 2
	mv -- made-far.wav "$1far.wav"
	mv -- made-mic.wav "$1mic.wav"
}

# column NUMBER: of the results in clean/, on one line.
column() {
	tail -n +2 clean/results.tsv | cut -f "$1" | paste -s -d ' '
}

# shellcheck shell=bash
# Assertions and measurements for the files in cases/.

SKIPPED=77

# skip: the case does not apply.
skip() {
	exit $SKIPPED
}

# fails STATUS PATTERN COMMAND...: the command exits with STATUS and its message matches.
fails() {
	local want=$1 pattern=$2 status=0
	shift 2
	"$@" > /dev/null 2> message || status=$?
	cat message
	[ "$status" = "$want" ] && grep -Eq -e "$pattern" message
}

# warns PATTERN COMMAND...: the command succeeds, with a message that matches.
warns() {
	fails 0 "$@"
}

# holds EXPRESSION: a comparison of real numbers is true.
holds() {
	awk "BEGIN { exit !($1) }"
}

# reports FILE FILTER: the jq filter is true of a JSON report.
reports() {
	jq -e "$2" "$1" || { jq -c . "$1" && false; }
}

# level_db FILE [EFFECT]...: RMS level over all channels, after sox effects.
level_db() {
	sox -V1 "$1" -n "${@:2}" stats 2>&1 | awk '/^RMS lev/ { print $4 == "-inf" ? -999 : $4 }'
}

# error_db GOT WANT [EFFECT]...: level of the difference, relative to WANT.
error_db() {
	sox -V1 -m -v 1 "$1" -v -1 "$2" -e float -b 32 difference.wav
	awk "BEGIN { print $(level_db difference.wav "${@:3}") - ($(level_db "${@:2}")) }"
}

# same_samples A B: two audio files hold the same samples.
same_samples() {
	cmp <(sox -V1 "$1" -t s32 -) <(sox -V1 "$2" -t s32 -)
}

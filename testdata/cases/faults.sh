# shellcheck shell=bash disable=SC2317
# Faults in mid-run lose nothing and leave nothing behind, in every tool.

# shellcheck source=testdata/tools.sh
. "$TESTDATA/tools.sh"

only_the_old_result_is_left() {
	[ "$(ls -A out)" = result ] && [ "$(< out/result)" = old ]
}

fill_the_disk() {
	fails 1 'No space left' "$@" -o /dev/full --report out/report
	fails 1 'No space left' "$@" -o out/result --report /dev/full
	nothing_is_left
	echo old > out/result
	# The message goes through a pipe, which the limit on files does not touch.
	{ env --ignore-signal=XFSZ prlimit --fsize=10 "$@" -o out/result 2>&1 || echo "status $?"; } | cat > message
	grep -q 'File too large' message
	grep -q 'status 1' message
	only_the_old_result_is_left
	rm out/result
}

case_a_full_disk() {
	for_each_run fill_the_disk
}

close_the_pipe() {
	local pipe
	exec {pipe}> >(true)
	wait $!
	env --default-signal=PIPE "$@" --report out/report >&"$pipe" &
	ends_with 141 $!
	env --ignore-signal=PIPE "$@" --report out/report >&"$pipe" &
	ends_with 1 $!
	"$@" --report out/report >&- &
	ends_with 1 $!
	nothing_is_left
}

case_a_closed_pipe() {
	for_each_run close_the_pipe
}

# Raises the cap on memory step by step, so that one allocation after another is the first to fail.
starve() {
	local kib=200 status=1
	"$@" -o want
	while ((status)); do
		status=0
		prlimit --data=$((kib << 10)) "$@" -o out/result --report out/report 2> message || status=$?
		# The dynamic loader fails with 127.
		[[ $status == @(0|127) ]] || grep -Eq "^$1: .*(memory|malloc)" message
		((status == 0)) || nothing_is_left
		kib=$((kib * 5 / 4))
	done
	cmp want out/result
	rm out/*
}

case_failed_allocations() {
	! is_sanitized || skip
	for_each_run starve
}

# stall SIGNAL COMMAND...: signal the command while it waits for the rest of its main input.
stall() {
	local input=${*: -1} feed
	rm -f feed
	mkfifo feed
	exec {feed}<> feed
	if [ "$2" = sig-gen ]; then
		env --default-signal=INT "${@:2}" --length 100 --report out/result >&"$feed" &
	else
		head -c 4000 "$input" >&"$feed"
		env --default-signal=INT "${@:2:$#-2}" feed -o out/result --report out/report &
	fi
	eventually exists 'out/.antiphon-*'
	eventually grep -q '^State:.S' /proc/$!/status
	kill -s "$1" $!
	ends_with $((128 + $(kill -l "$1"))) $!
	exec {feed}>&-
}

interrupt() {
	[[ $* != *--live* ]] || return 0
	echo old > out/result
	stall INT "$@"
	stall TERM "$@"
	only_the_old_result_is_left
	stall KILL "$@"
	rm out/.antiphon-*
	only_the_old_result_is_left
}

case_signals() {
	for_each_run interrupt
}

case_an_interrupted_live_run_keeps_what_it_captured() {
	make_ordinary_inputs
	stall INT aec --live -r played.wav heard.wav
	holds "$(soxi -t out/result | grep -c wav) && $(soxi -s out/result) == (4000 - 80) / 2"
	reports out/report '.duration_s > 0'
}

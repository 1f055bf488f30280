# shellcheck shell=bash disable=SC2086
# aec: tracks that are out of step.

# shellcheck source=testdata/echo-calls.sh
. "$TESTDATA/echo-calls.sh"

case_no_delay_or_hardly_any() {
	voices 12
	for delay in 0s 1s 0.04; do
		sox far.wav echo.wav vol 0.5 pad $delay trim 0 12
		mix mic.wav echo.wav near.wav
		cleans_by 35
		cleans_by 15 --live
		holds "$(gain_db out.wav trim 1) > 25"
	done
}

case_an_unknown_delay() {
	for delay_s in 0.2 0.24 3; do
		call 14 pad $delay_s
		cleans_by 33
		reports report.json "(.delay_ms - 20 - 1000 * $delay_s | fabs) < 0.3"
		cleans_by 22 --live
	done
}

case_a_reference_that_comes_after_its_echo() {
	call 14
	sox far.wav late.wav pad 0.1
	mv late.wav far.wav
	cleans_by 35
	reports report.json '(.delay_ms + 80 | fabs) < 0.3'
	warns 'far.wav: the reference comes after its echo' aec --live -r far.wav mic.wav -o out.wav
}

case_either_track_starts_late() {
	call 14
	sox mic.wav cut.wav trim 2
	aec -r far.wav cut.wav | sox -V1 - out.wav pad 2
	holds "$(gain_db out.wav trim 2) > 33"
	sox far.wav cut.wav trim 2
	aec -r cut.wav mic.wav -o out.wav
	holds "$(gain_db out.wav trim 2.5) > 33"
}

case_the_delay_jumps() {
	call 30
	sox echo.wav first.wav pad 0.1 trim 0 11
	sox echo.wav second.wav pad 0.16 trim 11 9
	sox echo.wav third.wav pad 0.12 trim 20 10
	sox first.wav second.wav third.wav echo.wav
	mix mic.wav echo.wav near.wav
	cleans_by 28
	reports report.json '.delay_jumps == 2'
	aec --live -r far.wav mic.wav -o out.wav
	holds "$(gain_db out.wav trim 12.2 7.5) > 25 && $(gain_db out.wav trim 21.2) > 25"
}

case_live_recovers_from_a_jump_within_its_filter() {
	call 20 trim 0 =192000s =192100s
	aec --live -r far.wav mic.wav -o out.wav
	holds "$(gain_db out.wav trim 15 5) > 30"
	aec --live --suppress off -r far.wav mic.wav -o out.wav
	holds "$(gain_db out.wav trim 15 2) > 15"
}

case_samples_are_dropped() {
	call 20 trim 0 =64000s =64001s =200000s =200480s
	cleans_by 30
	reports report.json '.delay_jumps == 2'
}

case_the_clocks_drift() {
	call 45 speed 1.0001 rate -v 16000 pad 0.1
	cleans_by 35
	reports report.json '(.drift_ppm + 100 | fabs) < 1'
	cleans_by 24 --live
	call 30 speed 0.999 rate -v 16000
	cleans_by 30
	reports report.json '(.drift_ppm - 1000 | fabs) < 5'
	aec --live -r far.wav mic.wav -o out.wav
	holds "$(gain_db out.wav trim 15) > 25"
}

case_the_drift_outlasts_a_long_silence() {
	call 14
	sox far.wav gap.wav pad 60@6.9
	mv gap.wav far.wav
	heard far.wav room.wav echo.wav speed 0.9998 rate -v 16000 pad 0.02 trim 0 74
	mix mic.wav echo.wav near.wav
	cleans_by 33
}

case_the_echo_starts_late() {
	call 58 trim 40 pad 40
	cleans_by 25
	holds "$(error_db out.wav mic.wav trim 0 39) < -30"
}

case_the_echo_stops_and_comes_back() {
	call 30
	sox echo.wav first.wav trim 0 5 pad 0 14
	sox echo.wav second.wav trim 19
	sox first.wav second.wav echo.wav
	mix mic.wav echo.wav near.wav
	cleans_by 22
	aec --live -r far.wav mic.wav -o out.wav
	holds "$(gain_db out.wav trim 21) > 20"
}

case_a_delay_at_the_edge_of_the_search_is_noted() {
	call 6 pad 0.48
	warns 'at the edge of --max-delay' aec --max-delay 0.5 -r far.wav mic.wav
	call 6 pad 2
	warns 'no echo of far.wav was found within 0.5 s' aec --max-delay 0.5 -r far.wav mic.wav
}

case_memory_does_not_grow_with_length() {
	call 58
	sox -M mic.wav far.wav -b 16 both.wav
	for repeats in 1 5; do
		sox both.wav -t wav - repeat $repeats |
			ASAN_OPTIONS=quarantine_size_mb=0 command time -f %M -o peak$repeats aec --ref-channels 2 > /dev/null
	done
	holds "$(cat peak5) < $(cat peak1) + 5000 && $(cat peak5) < 100000"
}

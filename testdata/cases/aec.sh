# shellcheck shell=bash disable=SC2086
# aec: what it removes and keeps, and its options.

# shellcheck source=testdata/echo-calls.sh
. "$TESTDATA/echo-calls.sh"

case_the_demo_call_is_cleaned() {
	aec -r "$TESTDATA/call-far.flac" "$TESTDATA/call-mic.flac" -o out.wav --report report.json
	holds "$(error_db out.wav "$TESTDATA/call-near.flac") < -23"
	reports report.json '.echo_found and .echo_removed_db > 38 and .warnings == []'
}

case_double_talk_keeps_the_near_end() {
	call 14
	cleans_by 36
	holds "$(error_db out.wav near.wav trim 7 3.3) < -27"
	reports report.json '(.delay_ms - 20 | fabs) < 0.3 and .drift_ppm == 0 and .delay_jumps == 0'
	cleans_by 25 --live
	holds "$(error_db out.wav near.wav trim 7 3.3) < -15"
}

case_every_rate_works() {
	call 12
	for rate in 8000 11025 44100 192000; do
		mkdir "$rate"
		for name in far mic near echo; do
			sox -V1 "$name.wav" "$rate/$name.wav" rate "$rate"
		done
		(cd "$rate" && cleans_by 33 && cleans_by 22 --live)
	done
	sox -V1 mic.wav slow.wav rate 4000
	fails 1 'slow.wav: the rate, 4000 Hz, is outside' aec -r far.wav slow.wav
}

case_several_loudspeakers_and_microphones() {
	call 14
	sox far.wav right.wav reverse
	room other.wav 2 0.3
	heard right.wav other.wav right-echo.wav pad 0.022 trim 0 14
	mv echo.wav left-echo.wav
	mix echo.wav left-echo.wav right-echo.wav
	mix first.wav echo.wav near.wav
	heard far.wav other.wav second.wav vol -1 pad 0.021 trim 0 14
	sox -M far.wav right.wav stereo.wav
	sox -M first.wav second.wav array.wav
	for mode in "${MODES[@]}"; do
		aec $mode -r stereo.wav array.wav -o out.wav
		sox out.wav one.wav remix 1
		holds "$(gain_db one.wav) > 20"
		holds "$(level_db out.wav remix 2) < $(level_db second.wav) - 25"
	done
	sox far.wav twin.wav remix 1 1
	aec -r twin.wav left-echo.wav -o out.wav
	holds "$(level_db out.wav) < $(level_db left-echo.wav) - 40"
}

case_a_distorting_loudspeaker_is_modelled() {
	voices 14
	room room.wav 1 0.4
	sox -V1 far.wav -b 24 clipped.wav vol 5 vol 0.2
	heard clipped.wav room.wav echo.wav pad 0.02 trim 0 14
	mix mic.wav echo.wav near.wav
	cleans_by 27 --suppress off
	reports report.json .distortion_modelled
	aec --live --suppress off -r far.wav mic.wav -o out.wav
	holds "$(gain_db out.wav trim 11) > 22"
	call 14
	cleans_by 35
	reports report.json '.distortion_modelled | not'
}

case_a_changed_room_is_followed() {
	voices 24
	room long.wav 1 0.4
	room short.wav 2 0.1
	heard far.wav long.wav before.wav pad 0.02 trim 0 16
	heard far.wav short.wav after.wav pad 0.023 trim 16 8
	sox before.wav after.wav echo.wav
	mix mic.wav echo.wav near.wav
	cleans_by 28
	aec --live -r far.wav mic.wav -o out.wav
	holds "$(gain_db out.wav trim 17.5) > 25"
}

case_a_long_tail_needs_the_option() {
	voices 24
	room room.wav 1 2.5
	heard far.wav room.wav echo.wav vol 0.5
	mix mic.wav echo.wav near.wav
	cleans_by 5 --suppress off --tail 200
	local short_db
	short_db=$(gain_db out.wav)
	cleans_by "$short_db + 10" --suppress off --tail 1200
}

case_suppression_has_three_strengths() {
	call 12 vol 3
	for mode in "${MODES[@]}"; do
		for how in off normal strong; do
			aec $mode --tail 80 --suppress $how -r far.wav mic.wav -o $how.wav
		done
		holds "$(level_db normal.wav trim 2 4) < $(level_db off.wav trim 2 4) - 10"
		holds "$(level_db strong.wav trim 7 3) < $(level_db normal.wav trim 7 3)"
	done
}

case_the_background_stays_steady() {
	call 14
	sig-gen pink --rate 16000 --length 14 --level -50 -o hiss.wav
	mix mic.wav echo.wav hiss.wav
	for mode in "${MODES[@]}"; do
		aec $mode -r far.wav mic.wav -o out.wav
		for start in 4 6 8 10 12; do
			holds "($(level_db out.wav highpass 200 trim $start 1) - $(level_db hiss.wav highpass 200)) ^ 2 < 4.5 ^ 2"
		done
	done
}

case_what_was_removed_can_be_saved() {
	call 4
	for mode in "${MODES[@]}"; do
		aec $mode -r far.wav mic.wav -o out.wav --echo removed.wav --plot levels.svg
		sox -V1 -m -v 1 out.wav -v 1 removed.wav sum.wav
		holds "$(error_db sum.wav mic.wav) < -100"
		grep -q 'delay (ms)' levels.svg
	done
}

case_any_number_of_threads_gives_the_same_bytes() {
	call 58
	aec --threads 1 -r far.wav mic.wav -o one.wav
	aec --threads 5 -r far.wav mic.wav | cmp - <(aec --threads 1 -r far.wav mic.wav)
	holds "$(gain_db one.wav) > 38"
}

case_live_output_is_causal_and_prompt() {
	call 4
	aec --live -r far.wav mic.wav -t raw -o whole.raw
	sox -M mic.wav far.wav -t f32 both.raw
	mkfifo input
	aec --live --raw f32:16000:2 --ref-channels 2 -t raw < input > part.raw &
	{
		head -c $((8 * 40077)) both.raw
		timeout 60 sh -c "until [ \$(stat -c %s part.raw) -ge $((4 * (40077 - 512))) ]; do sleep 0.02; done"
	} > input
	wait $!
	cmp -n $((4 * (40077 - 512))) part.raw whole.raw
}

case_paced_input_draws_a_hint() {
	call 3
	sox -M mic.wav far.wav -t f32 both.raw
	for _ in 1 2 3 4 5 6; do
		head -c 64000
		sleep 0.45
	done < both.raw | warns 'without --live' aec --raw f32:16000:2 --ref-channels 2
}

case_paced_input_draws_a_hint_at_the_lowest_rate() {
	for _ in 1 2 3 4 5; do
		head -c 32000 /dev/zero
		sleep 0.9
	done | warns 'without --live' aec --raw s16:8000:2 --ref-channels 2
}

case_the_table_of_algorithms_is_available() {
	call 5
	for algo in nlms pfdaf kautz rls; do
		sox far.wav mic.wav pad 0.03 trim 0 5 vol 0.4 lowpass 3000
		aec --algo $algo --tail 12 -r far.wav mic.wav -o out.wav --report report.json
		reports report.json ".settings.algo == \"$algo\" and .settings.live"
		holds "$(level_db out.wav trim 2) < $(level_db mic.wav trim 2) - 20"
	done
	fails 1 'diverge' aec --algo lms --mu 100 -r far.wav mic.wav
	fails 2 'mu' aec --algo rls --mu 0.5 -r far.wav mic.wav
}

case_live_keeps_the_background_when_it_locks_late() {
	call 8 vol 0.2 trim 1.8 pad 1.8
	sig-gen pink --rate 16000 --length 8 --level -45 -o hiss.wav
	mix mic.wav echo.wav hiss.wav
	aec --live -r far.wav mic.wav -o out.wav
	for start in 2 2.5 3; do
		holds "$(level_db out.wav highpass 200 trim $start 0.5) > $(level_db hiss.wav highpass 200) - 7"
	done
}

# shellcheck shell=bash disable=SC2086
# aec: inputs on which cancellers are known to do harm.

# shellcheck source=testdata/echo-calls.sh
. "$TESTDATA/echo-calls.sh"

case_a_silent_reference_changes_nothing() {
	for rate in 8000 16000 44100 48000; do
		sox -R -r $rate -n -b 16 tone.wav synth 1.01 sine 700 gain -6
		sox -D -r $rate -n -b 16 silence.wav trim 0 1
		for mode in "${MODES[@]}"; do
			warns 'silence.wav: the reference is silent' aec $mode -r silence.wav tone.wav -o out.wav
			same_samples out.wav tone.wav
		done
	done
}

case_an_unrelated_reference_changes_nothing() {
	voices 14
	sox near.wav mic.wav trim 7 3.3 repeat 3
	for mode in "${MODES[@]}"; do
		warns 'mic.wav: no echo of far.wav' aec $mode -r far.wav mic.wav -o out.wav --report report.json
		holds "$(error_db out.wav mic.wav) < -50"
		reports report.json '.echo_found == false and .delay_ms == null'
	done
}

case_swapped_inputs_are_noticed() {
	call 14
	for mode in "${MODES[@]}"; do
		warns swapped aec $mode -r mic.wav far.wav -o "out$mode.wav"
	done
	same_samples out.wav far.wav
	holds "$(error_db out--live.wav far.wav trim 2) < -100"
}

case_a_faint_reference_teaches_nothing_wrong() {
	call 10
	sox far.wav gaps.wav pad 2@2 2@4 2@6
	mix far.wav gaps.wav
	heard far.wav room.wav echo.wav pad 0.02
	sig-gen white --rate 16000 --seed 7 --length 16 --level -50 -o hiss.wav
	mix mic.wav hiss.wav echo.wav
	for mode in "${MODES[@]}"; do
		aec $mode -r far.wav mic.wav -o out.wav
		never_louder out.wav 1
	done
}

case_hum_after_silence_stays_finite_at_any_level() {
	room room.wav 1 0.1
	for level_db in -0.1 -60; do
		sox -R -r 16000 -n -e float -b 32 far.wav synth 9 sawtooth 50 gain -9 lowpass 300 gain -n $level_db pad 1
		heard far.wav room.wav mic.wav
		for mode in "${MODES[@]}"; do
			aec $mode -r far.wav mic.wav -o out.wav
			holds "$(level_db out.wav) < $(level_db mic.wav) - 10"
		done
	done
}

# With no moment of the far end alone, the suppressor must not take the near end for echo.
case_double_talk_from_the_first_sample() {
	call 13 vol 0.5
	float "$TESTDATA/call-near.flac" once.wav trim 7.15 3
	for speed in 1 0.9 1.1 0.95 1.05; do
		sox -V1 once.wav "near$speed.wav" speed $speed rate 16000
	done
	sox near?*.wav near.wav trim 0 13 vol 2
	mix mic.wav echo.wav near.wav
	aec -r far.wav mic.wav -o out.wav
	holds "$(error_db out.wav near.wav) < -18"
	never_louder out.wav 3
	aec --live -r far.wav mic.wav -o out.wav
	holds "$(error_db out.wav near.wav trim 5) < -10"
	never_louder out.wav 3
}

case_levels_do_not_matter() {
	call 12
	for mode in "${MODES[@]}"; do
		aec $mode -r far.wav mic.wav -o usual.wav
		sox far.wav quiet.wav vol 0.001
		aec $mode -r quiet.wav mic.wav -o out.wav
		holds "($(gain_db out.wav) - $(gain_db usual.wav)) ^ 2 < 2 ^ 2"
	done
}

case_the_last_moment_is_cleaned_too() {
	call 5.003
	for mode in "${MODES[@]}"; do
		aec $mode -r far.wav mic.wav -o out.wav
		holds "$(gain_db out.wav trim 4.95) > 20"
	done
}

case_an_echo_that_stays_is_reported() {
	call 8
	warns 'little of it could be removed' aec --suppress off --tail 1 -r far.wav <(
		room hall.wav 1 3
		heard far.wav hall.wav echo.wav vol 0.5
		cat echo.wav
	)
}

case_a_lone_input_is_told_what_is_missing() {
	fails 2 'a reference is needed' aec "$TESTDATA/call-mic.flac"
}

case_pieces_in_one_stream_equal_the_whole() {
	call 15
	aec -r far.wav mic.wav -t raw -o whole.raw
	sox mic.wav -t f32 - | split -b 320000 - piece
	cat piece* | aec --raw f32:16000:1 -r far.wav -t raw | cmp - whole.raw
}

# The near end is judged under 4 kHz, where a hiss alone leaves no trace.
case_a_sound_above_the_voice_band_is_kept() {
	call 6
	sox -R -r 16000 -n -e float -b 32 near.wav synth 0.2 noise gain -10 sinc 5000-7000 fade 0.02 0.2 0.02 pad 4 1.8
	mix mic.wav echo.wav near.wav
	for mode in "${MODES[@]}"; do
		aec $mode -r far.wav mic.wav -o out.wav
		holds "$(error_db out.wav near.wav trim 4 0.2) < -10"
	done
}

case_levels_400_db_apart_stay_finite() {
	call 3
	echo 1 > unit.txt
	fir-apply -f unit.txt --gain 120 far.wav -o huge.wav
	fir-apply -f unit.txt --gain -150 mic.wav | fir-apply -f unit.txt --gain -150 -o tiny.wav
	for mode in "${MODES[@]}"; do
		aec $mode -r huge.wav tiny.wav -o out.wav --report report.json
		reports report.json '.level_drop_db >= 0'
	done
}

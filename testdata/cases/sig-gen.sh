# shellcheck shell=bash

case_every_signal_is_safe_by_default() {
	for kind in sweep mls prbs white pink ar1 tones; do
		sig-gen $kind --rate 8000 --report report.json -o signal.wav 2> message
		[ ! -s message ]
		reports report.json ".peak_db < -4 and .peak_db > -21 and .frames == $(soxi -V1 -s signal.wav)"
	done
}

case_the_default_sweep_and_mls_repeat() {
	for kind in sweep mls; do
		sig-gen $kind --rate 8000 --report report.json -o signal.wav
		period=$(jq '.settings | .burst_frames + .gap_frames' report.json)
		sox -V1 signal.wav first.wav trim 0 "${period}s"
		sox -V1 signal.wav third.wav trim $((2 * period))s "${period}s"
		same_samples first.wav third.wav
	done
}

case_the_seed_chooses_the_noise() {
	cmp <(sig-gen pink --length 0.1 --seed 1) <(sig-gen pink --length 0.1 --seed 1)
	sig-gen white --length 1 --seed 1 -o one.wav
	sig-gen white --length 1 --seed 2 -o two.wav
	holds "$(error_db one.wav two.wav) > 2.8"
}

case_a_tone_matches_sox() {
	sig-gen tones --freq 997 --length 2 --level -6 -o got.wav
	sox -r 48000 -n -e float -b 32 want.wav synth 2 sine 997 gain -6
	holds "$(error_db got.wav want.wav) < -120"
}

case_a_band_holds_all_of_the_noise() {
	sig-gen white --band 500:1000 --rate 8000 --level -30 -o noise.wav
	holds "($(level_db noise.wav) + 30) ^ 2 < 0.05"
	holds "$(level_db noise.wav sinc 1200 trim 1 8) < -100"
}

case_channels_take_turns_at_a_sweep() {
	sig-gen sweep --channels 2 --length 1 --gap 0 --repeat 2 --rate 8000 -o sweep.wav
	holds "$(level_db sweep.wav remix 2 trim 0 2) == -999"
	holds "$(level_db sweep.wav remix 1 trim 2) == -999"
	holds "$(level_db sweep.wav remix 2 trim 2) > -16"
}

case_clipping_is_reported() {
	warns 'clipped' sig-gen white --length 0.1 --level 0 -e s16 -o loud.wav
}

case_bad_usage() {
	fails 2 'name a signal' sig-gen
	fails 2 'brown' sig-gen brown
	fails 2 '--pole does not apply to white' sig-gen white --pole 0.5
	fails 2 'half the sample rate' sig-gen sweep --rate 8000 --band 20:20000
	fails 2 'half the sample rate' sig-gen tones --rate 8000 --freq 100,4000
	fails 2 'must start at' sig-gen sweep --band 0:1000
	fails 2 '--freq' sig-gen tones --freq 100,,200
	fails 2 'not both' sig-gen mls --order 10 --length 1
	fails 2 'longest mls' sig-gen mls --length 1000
	fails 2 'needs at least' sig-gen sweep --length 0.0001
	fails 2 'would last more' sig-gen sweep --length 600000 --repeat 1000000 --channels 256
}

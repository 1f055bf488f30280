# shellcheck shell=bash

# A resonance at 1 kHz with a radius of 0.9, in a form that one pair holds exactly.
make_resonance() {
	sig-gen white --rate 8000 --length 3 --level -40 -o x.wav
	sox -V1 x.wav d.wav biquad 1 0.5 0 1 -1.272792206 0.81
}

case_the_report_gives_the_pole_and_the_residual_is_small() {
	make_resonance
	lsq-solve --model kautz --pairs 1 -n 200 -r x.wav d.wav -o w.wav --residual e.wav \
		--report report.json 2> message
	[ ! -s message ]
	reports report.json '.kautz[0].pairs | length == 1 and (.[0].weights | length == 2)
		and (.[0].radius - 0.9 | fabs < 1e-4) and (.[0].frequency_hz - 1000 | fabs < 0.1)'
	[ "$(soxi -V1 -s w.wav)" = 200 ]
	holds "$(level_db e.wav) < $(level_db d.wav) - 80"
}

case_every_trainer_works_untuned_from_a_pipe() {
	make_resonance
	for choice in --algo={lms,lms-sas,nlms,itl,hybrid} --criterion={itl,hybrid}; do
		lsq-solve --model kautz --pairs 1 "$choice" -r x.wav --report report.json -o w.wav \
			< <(cat d.wav)
		reports report.json '.final_reduction_db > 40'
	done
}

case_each_path_has_its_own_model() {
	sig-gen white --channels 2 --rate 8000 --length 3 --level -40 -o x.wav
	sox -V1 x.wav low.wav remix 1 biquad 1 0 0 1 -1.272792206 0.81
	sox -V1 x.wav high.wav remix 2 biquad 1 0 0 1 1.272792206 0.81
	sox -V1 -m low.wav high.wav d.wav
	for algo in ls nlms; do
		lsq-solve --model kautz --pairs 1 --algo $algo -r x.wav d.wav --report report.json -o w.wav
		reports report.json '[.kautz[].pairs[0].frequency_hz | round] == [1000, 3000]'
	done
}

case_silence_gives_zero_taps() {
	make_resonance
	sox -V1 x.wav silence.wav vol 0
	for algo in ls nlms itl; do
		lsq-solve -q --model kautz --algo $algo -r silence.wav d.wav -o w.wav
		holds "$(level_db w.wav) == -999"
		lsq-solve -q --model kautz --algo $algo -r x.wav silence.wav -o w.wav
		holds "$(level_db w.wav) == -999"
	done
}

case_a_cut_response_and_divergence_are_reported() {
	make_resonance
	warns 'raise --taps' lsq-solve --model kautz --pairs 1 -n 8 -r x.wav d.wav -o w.wav
	fails 1 'diverged' lsq-solve --model kautz --algo lms --mu 1e6 -r x.wav d.wav -o w.wav
}

case_options_that_do_not_go_together() {
	make_resonance
	fails 2 'does not go with' lsq-solve --model kautz --algo nlms --criterion itl -r x.wav d.wav
	fails 2 'no such setting' lsq-solve --model kautz --mu 0.1 -r x.wav d.wav
	fails 2 'anneal=0' lsq-solve --model kautz --algo hybrid --param anneal=0 -r x.wav d.wav
}

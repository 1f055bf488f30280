# shellcheck shell=bash

# decay T60 SECONDS FLOOR_DB: a response as text, at 16 kHz.
decay() {
	sig-gen white --rate 16000 --channels 2 --length "$2" -t txt |
		awk "{ print \$1 * 10 ^ (-3 * NR / 16000 / $1) + \$2 * 10 ^ ($3 / 20) }"
}

# cell BAND COLUMN: of the first channel in table.tsv.
cell() {
	awk -v band="$1" -v name="$2" 'NR == 1 { for (i = 1; i <= NF; i++) at[$i] = i }
		$1 == 1 && $2 == band { print $at[name] }' table.tsv
}

case_the_table_has_a_row_for_each_channel_and_band() {
	decay 0.5 1 -70 | awk '{ print $1, -$1 }' > room.txt
	rir-stats --rate 16000 room.txt --report report.json --plot plot.svg > table.tsv
	[ "$(head -n 1 table.tsv | tr '\t' ' ')" = 'channel band_hz edt_s t20_s t30_s c50_db c80_db d50 ts_ms drr_db range_db' ]
	[ "$(awk '$1 == 2 { print $2 }' table.tsv | xargs)" = '63 125 250 500 1000 2000 4000 all' ]
	holds "($(cell 2000 t30_s) - 0.5) ^ 2 < 0.02 ^ 2"
	reports report.json '.rows | length == 16'
	grep -q T20 plot.svg
	rir-stats --rate 16000 room.txt --bands third > table.tsv
	holds "($(cell 3150 t30_s) - 0.5) ^ 2 < 0.03 ^ 2"
}

case_a_high_noise_floor_gives_the_shorter_fits() {
	decay 0.4 1 -35 > room.txt
	warns 'decays by only 3[3-7] dB' rir-stats --rate 16000 room.txt -o table.tsv
	[ "$(cell all t30_s)" = NA ]
	holds "($(cell all edt_s) - 0.4) ^ 2 < 0.04 ^ 2"
}

case_a_response_cut_short_is_refused_figure_by_figure() {
	decay 1 0.2 -200 > room.txt
	warns 'decays by only 1[0-4] dB' rir-stats --rate 16000 room.txt -o table.tsv
	[ "$(cut -f 3-5 table.tsv | tail -n +2 | sort -u)" = $'NA\tNA\tNA' ]
	holds "$(cell all c50_db) ^ 2 < 1"
}

case_degenerate_responses() {
	echo 0 > zero.txt
	warns 'channel 1 is silent' rir-stats --rate 8000 zero.txt
	echo 1 | rir-stats --rate 8000 > table.tsv
	[ "$(cell all t30_s)" = NA ]
	[ "$(grep -Eci 'nan|inf' table.tsv)" = 0 ]
	fails 1 'has no sample rate' rir-stats zero.txt
	sig-gen white --length 0.1 -o noise.wav
	fails 2 'is for text' rir-stats --rate 8000 noise.wav
}

# shellcheck shell=bash
# Streams that outlive every 32-bit size. The second case needs 4.4 GB in $TMPDIR.

# Doubles carry the most bytes for the least work.
FRAMES=550000000
# shellcheck disable=SC2034
TIME_LIMIT_S=7200

# With the size that ffmpeg gives a pipe.
endless_wav() {
	sig-gen white --rate 16000 --length 1 -e f64 -t raw -o second.raw
	printf 'RIFF\377\377\377\377WAVEfmt \20\0\0\0\3\0\1\0\200\76\0\0\0\364\1\0\10\0\100\0data\377\377\377\377'
	head -c $((8 * FRAMES - $(wc -c < second.raw))) /dev/zero
	cat second.raw
}

case_a_stream_past_4_gib_goes_through_aec_and_fir_apply_whole() {
	sox -r 16000 -n silence.wav trim 0 1
	mkfifo copy
	wc -c < copy > bytes &
	endless_wav | aec -q -r silence.wav | fir-apply -f <(echo 1) -t raw -e f64 | tee copy | tail -c 128000 > last.raw
	wait $!
	[ "$(< bytes)" = $((8 * FRAMES)) ]
	cmp last.raw second.raw
}

case_a_file_past_4_gib_is_rf64() {
	endless_wav | fir-apply -f <(echo 1) -e f64 -o long.wav
	[ "$(head -c 4 long.wav)" = RF64 ]
	[ "$(ffprobe -v error -show_entries stream=duration_ts -of csv=p=0 long.wav)" = $FRAMES ]
	[ "$(fir-apply -f <(echo 1) long.wav -t raw -e s16 | wc -c)" = $((2 * FRAMES)) ]
}

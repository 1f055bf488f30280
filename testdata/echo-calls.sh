# shellcheck shell=bash
# Calls with a known near end, for the cases on aec. All files are float, at 16 kHz unless stated.

# shellcheck disable=SC2034
MODES=('' --live)

float() {
	sox -R -V1 "$1" -e float -b 32 "${@:2}"
}

# voices SECONDS: far.wav, which does not repeat itself, and near.wav, which talks from 7 to 10.3 s.
voices() {
	local speed parts=()
	for speed in 1 0.91 1.13 0.96 1.07; do
		((${#parts[@]} * 12 < ${1%.*})) || break
		float "$TESTDATA/call-far.flac" "far$speed.wav" speed "$speed" rate 16000
		parts+=("far$speed.wav")
	done
	sox -V1 "${parts[@]}" far.wav trim 0 "$1"
	float "$TESTDATA/call-near.flac" near.wav pad 0 "$1" trim 0 "$1"
}

# room NAME SEED SECONDS: a direct sound, and noise that fades by 100 dB in that time.
room() {
	sig-gen white --rate 16000 --seed "$2" --length "$3" --level -38 |
		sox -V1 - tail.wav fade l 0 "$3" "$3" pad 20s
	printf '\x00\x00\x80\x3e' | sox -V1 -m -v 1 -t f32 -r 16000 -c 1 - -v 1 tail.wav "$1"
}

# heard PLAYED ROOM OUT [EFFECT]...
heard() {
	fir-apply -f "$2" --trim "$1" -o filtered.wav
	sox -R -V1 filtered.wav "$3" "${@:4}"
}

# mix OUT FILE...: their sum with faint noise, as long as the first.
mix() {
	local file inputs=()
	sig-gen white --rate "$(soxi -r "$2")" --length "$(soxi -D "$2")" --level -80 -o noise.wav
	for file in "${@:2}" noise.wav; do
		inputs+=(-v 1 "$file")
	done
	sox -V1 -m "${inputs[@]}" "$1" trim 0 "$(soxi -s "$2")s"
}

# call SECONDS [EFFECT]...: far.wav, near.wav, and mic.wav with an echo that the effects change.
call() {
	voices "$1"
	room room.wav 1 0.4
	heard far.wav room.wav echo.wav "${@:2}" pad 0.02 1 trim 0 "$1"
	mix mic.wav echo.wav near.wav
}

# gain_db OUT [EFFECT]...: the echo's level over that of all in OUT which is not the near end.
gain_db() {
	sox -V1 -m -v 1 "$1" -v -1 near.wav difference.wav
	awk "BEGIN { print $(level_db echo.wav "${@:2}") - ($(level_db difference.wav "${@:2}")) }"
}

# cleans_by DB [OPTION]...: aec gains that much on the call, and leaves out.wav and report.json.
cleans_by() {
	aec -r far.wav mic.wav -o out.wav --report report.json "${@:2}"
	holds "$(gain_db out.wav) > $1"
}

# never_louder OUT DB: no 100 ms of OUT exceeds the same 100 ms of mic.wav by that much.
never_louder() {
	sox -V1 -M mic.wav "$1" -t f32 - | od -An -v -f -w8 | awk -v limit="$2" '
		{ mic += $1 * $1; out += $2 * $2 }
		NR % 1600 == 0 { if (out > (mic + 1e-8) * 10 ^ (limit / 10)) louder = 1; mic = out = 0 }
		END { exit louder }'
}

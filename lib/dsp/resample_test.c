#include "dsp/resample.h"

#include "core/numeric.h"
#include "core/testing.h"

static const int rates_hz[][2] = {{44100, 16000}, {16000, 48000}, {44100, 96000}, {8000, 8000}};

static void fill_tone(struct audio *audio)
{
	for (int channel = 0; channel < audio->channels; channel++)
		for (long n = 0; n < audio->frames; n++)
			audio->samples[channel][n] =
			        (float)sin(2 * M_PI * 700 * n / audio->rate_hz + channel);
}

LOOP_TEST(a_tone_keeps_its_level_and_timing, COUNT_OF(rates_hz))
{
	int from_hz = rates_hz[run][0], to_hz = rates_hz[run][1];
	struct audio tone = audio_create(from_hz, 2, from_hz), want = audio_create(to_hz, 2, to_hz);

	fill_tone(&tone);
	fill_tone(&want);
	struct audio got = resample_signal(&tone, to_hz);

	ck_assert_int_eq(got.frames, to_hz);
	ck_assert_double_lt(
	        test_error_db(got.samples[1] + 1000, want.samples[1] + 1000, to_hz - 2000), -70);
	audio_free(&tone);
	audio_free(&want);
	audio_free(&got);
}

LOOP_TEST(a_pulse_at_time_zero_keeps_unit_gain, COUNT_OF(rates_hz))
{
	struct audio pulse = audio_create(rates_hz[run][0], 1, 1);
	double gain = 0, moment = 0;
	long lead_frames;

	pulse.samples[0][0] = 1;
	struct audio got = resample_filter(&pulse, rates_hz[run][1], &lead_frames);

	for (long n = 0; n < got.frames; n++) {
		gain += got.samples[0][n];
		moment += (double)got.samples[0][n] * n;
	}
	ck_assert_double_eq_tol(gain, 1, 1e-3);
	ck_assert_double_eq_tol(moment / gain, lead_frames, 0.05);
	audio_free(&pulse);
	audio_free(&got);
}

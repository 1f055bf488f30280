#include "dsp/signals.h"

#include <string.h>

#include "core/numeric.h"
#include "core/testing.h"
#include "core/vector.h"
#include "dsp/spectra.h"

#define RATE_HZ 8000

static float **generate(struct signal_config config)
{
	config.rate_hz = RATE_HZ;
	config.channels = 2;
	config.repeats = 1;
	config.amplitude = 1;

	float **all = arena_rows(&test_arena, 2, signal_total_frames(&config));
	struct signal *signal = signal_create(&config);
	float *const *block;
	long done = 0;

	for (long frames; (frames = signal_next(signal, &block)); done += frames)
		for (int channel = 0; channel < 2; channel++)
			memcpy(all[channel] + done, block[channel], frames * sizeof(float));
	ck_assert_int_eq(done, signal_total_frames(&config));
	signal_destroy(signal);
	return all;
}

/* In a sequence of maximal length, every run of `order` bits occurs once. */
LOOP_TEST(every_mls_has_maximal_length, MLS_MAX_ORDER - MLS_MIN_ORDER + 1)
{
	int order = MLS_MIN_ORDER + run;
	long period = (1L << order) - 1, bits = 0, distinct = 0, position = 0;
	unsigned char *seen = arena_alloc(&test_arena, period / 8 + 1, 1);
	struct signal *signal = signal_create(&(struct signal_config){
	        SIGNAL_MLS, RATE_HZ, 1, period, .repeats = 1, .amplitude = 1, .seed = run});
	float *const *block;

	for (long frames; (frames = signal_next(signal, &block));) {
		for (long n = 0; n < frames; n++) {
			bits = (bits << 1 | (block[0][n] < 0)) & period;
			if (++position < order)
				continue;
			distinct += !(seen[bits / 8] >> bits % 8 & 1);
			seen[bits / 8] |= 1 << bits % 8;
		}
	}
	ck_assert_int_eq(distinct, period - order + 1);
	signal_destroy(signal);
}

/* Four octaves in 4 * 5000 frames: the second harmonic, 2 s c, is the sweep 5000 frames on. */
TEST(a_sweeps_harmonic_is_the_sweep_ahead_of_time)
{
	const float *sweep = generate((struct signal_config){
	        .kind = SIGNAL_SWEEP, .burst_frames = 20000, .low_hz = 100, .high_hz = 1600})[0];
	long crossings = 0;

	for (long n = 5000; n < 10000; n++) {
		double power = square(sweep[n]);

		ck_assert_double_eq_tol(square(sweep[n + 5000]), 4 * power * (1 - power), 1e-5);
		crossings += sweep[n] < 0 && sweep[n + 1] >= 0;
	}
	ck_assert_double_eq_tol((double)crossings, 200 / M_LN2 * 5000 / RATE_HZ, 1);
	ck_assert(sweep[0] == 0 && sweep[19999] == 0);
}

LOOP_TEST(noises_have_their_spectra_and_are_independent, 3)
{
	enum {
		FRAMES = 200000,
		SEGMENT = 128
	};
	float **noise = generate((struct signal_config){.kind = SIGNAL_WHITE + run,
	                                                .burst_frames = FRAMES,
	                                                .low_hz = run ? 50 : 0,
	                                                .high_hz = run ? 4000 : 0,
	                                                .pole = 0.7});
	struct spectra *spectra = spectra_create(1, 1, SEGMENT);
	float power[SEGMENT / 2 + 1];

	spectra_add(spectra, noise, FRAMES);
	spectra_power(spectra, 1, power);
	for (long bin = 4; bin < SEGMENT / 2; bin++) {
		double radians = 2 * M_PI * (double)bin / SEGMENT;
		double want[] = {1, M_PI / radians / log(4000 / 50.0),
		                 0.51 / (1.49 - 1.4 * cos(radians))};

		ck_assert_double_eq_tol(power_to_db(power[bin] / want[run]), 0, 0.4);
	}
	ck_assert_double_lt(spectra_coherence_bound_db(spectra), 0.02);
	spectra_destroy(spectra);
}

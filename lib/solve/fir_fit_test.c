#include "solve/fir_fit.h"

#include <string.h>

#include "core/numeric.h"
#include "core/testing.h"
#include "core/vector.h"
#include "solve/cholesky.h"

static struct fir_fit fit_signals(struct audio signals, struct fir_fit_config config)
{
	struct audio_cursor cursor = {&signals, 0};
	struct source source = audio_source(&cursor);
	struct fir_fit fit;
	struct error error;

	ck_assert_int_eq(fir_fit(&source, &config, &fit, &error), 0);
	return fit;
}

static struct fir_fit fit_pair(float *x, float *d, long frames, long taps, double ridge)
{
	return fit_signals((struct audio){8000, 2, frames, (float *[]){x, d}},
	                   (struct fir_fit_config){.inputs = 1, .taps = taps, .ridge = ridge});
}

static double sample_at(const struct audio *signals, int channel, long frame)
{
	return frame >= 0 && frame < signals->frames ? signals->samples[channel][frame] : 0;
}

/* Forms X'X and X'd from the rows of X. Returns the filters of one input after another. */
static float *dense_answer(const struct audio *signals, struct fir_fit_config config, int output)
{
	long taps = config.taps, size = config.inputs * taps;
	long rows = signals->frames + (config.method == FIR_FIT_WIENER ? taps : 0);
	double *gram = arena_doubles(&test_arena, size * size),
	       *row = arena_doubles(&test_arena, size);
	double *target = arena_doubles(&test_arena, size), energy = 0;
	float *answer = test_zeros(size);

	for (long n = 0; n < rows; n++) {
		for (long i = 0; i < size; i++) {
			row[i] = sample_at(signals, (int)(i / taps), n - i % taps);
			energy += i % taps ? 0 : square(row[i]) / config.inputs;
			target[i] += row[i] * sample_at(signals, config.inputs + output, n);
			for (long j = 0; j <= i; j++)
				gram[i * size + j] += row[i] * row[j];
		}
	}
	for (long i = 0; i < size; i++)
		gram[i * size + i] += config.ridge * energy;
	ck_assert(cholesky_factor(gram, size));
	cholesky_solve(gram, size, target);
	for (long i = 0; i < size; i++)
		answer[i] = (float)target[i];
	return answer;
}

/* Coloured noises that share a part, at a delay that differs from channel to channel. */
static struct audio related_noises(int channels, long frames, double level)
{
	float **samples = arena_rows(&test_arena, channels, frames);
	const float *shared = test_noise(frames + channels, level, 99);

	for (int channel = 0; channel < channels; channel++) {
		const float *own = test_noise(frames, level, channel);
		float state = 0;

		for (long n = 0; n < frames; n++)
			samples[channel][n] = state =
			        0.95f * state + own[n] + shared[n + channels - channel];
	}
	return (struct audio){8000, channels, frames, samples};
}

static const struct {
	struct fir_fit_config config;
	int outputs;
	long frames;
	double level;
} problems[] = {
        {{1, 1, 0, FIR_FIT_LEAST_SQUARES}, 1, 1, 1},
        {{1, 2, 0, FIR_FIT_LEAST_SQUARES}, 1, 1023, 1e-7},
        {{1, 67, 0, FIR_FIT_LEAST_SQUARES}, 1, 200, 1e4},
        {{1, 33, 0.1, FIR_FIT_LEAST_SQUARES}, 2, 20000, 1},
        {{3, 21, 0, FIR_FIT_LEAST_SQUARES}, 2, 3000, 1},
        {{1, 50, 0.01, FIR_FIT_LEAST_SQUARES}, 1, 30, 1},
        {{1, 40, 0, FIR_FIT_WIENER}, 2, 300, 1},
        {{2, 15, 0.01, FIR_FIT_WIENER}, 1, 300, 1},
};

LOOP_TEST(the_fit_matches_dense_normal_equations, COUNT_OF(problems))
{
	struct fir_fit_config config = problems[run].config;
	int outputs = problems[run].outputs;
	long frames = problems[run].frames, taps = config.taps;
	struct audio signals = related_noises(config.inputs + outputs, frames, problems[run].level);
	struct fir_fit fit = fit_signals(signals, config);
	double residual = 0;

	for (int j = 0; j < outputs; j++) {
		float *want = dense_answer(&signals, config, j),
		      *left = signals.samples[config.inputs + j];

		for (int a = 0; a < config.inputs; a++) {
			const float *got = fit.filters.samples[a * outputs + j];

			ck_assert_double_lt(test_error_db(got, want + a * taps, taps),
			                    config.method == FIR_FIT_WIENER ? -50 : -95);
			vector_kernels()->add_scaled(
			        left, test_filtered(signals.samples[a], frames, got, taps), -1,
			        frames);
		}
		residual += vector_energy(left, frames);
	}
	ck_assert_double_le(fabs(fit.residual_energy - residual), 1e-5 * fit.desired_energy);
	ck_assert_int_eq(fit.singular, taps > frames);
	audio_free(&fit.filters);
}

/* Rounding once made this system indefinite, and its taps enormous. */
LOOP_TEST(bands_without_input_stay_bounded, 2)
{
	enum {
		FRAMES = 20000,
		TAPS = 300
	};
	float *x = test_zeros(FRAMES), *path = test_noise(TAPS, 1 / sqrt(TAPS), 1);

	for (long n = 0; n < FRAMES; n++)
		x[n] = (float)(sin(M_PI * (double)n / FRAMES) * sin(0.3 * (double)n));

	float *d = test_filtered(x, FRAMES, path, TAPS);

	vector_kernels()->add_scaled(d, test_noise(FRAMES, 1e-4, 2), 1, FRAMES);

	struct fir_fit fit = fit_pair(x, d, FRAMES, TAPS, run ? 0 : FIR_FIT_AUTO_RIDGE);

	ck_assert(fit.singular);
	ck_assert_double_lt(vector_energy(fit.filters.samples[0], TAPS), 2);
	ck_assert_double_lt(fit.residual_energy, 1e-6 * fit.desired_energy);
	audio_free(&fit.filters);
}

TEST(identical_inputs_share_the_filter)
{
	float *x = test_noise(2000, 1, 1), half[8] = {0.5f};
	struct fir_fit fit =
	        fit_signals((struct audio){8000, 3, 2000, (float *[]){x, x, x}},
	                    (struct fir_fit_config){.inputs = 2, .taps = 8, .ridge = 0});

	ck_assert(fit.singular);
	ck_assert_double_lt(test_error_db(fit.filters.samples[0], half, 8), -20);
	ck_assert_double_lt(fit.residual_energy, 1e-9 * fit.desired_energy);
	audio_free(&fit.filters);
}

LOOP_TEST(silence_gives_zero_taps, 3)
{
	float *noise = test_noise(100, 1, 1), *silence = test_zeros(100);
	struct fir_fit fit = fit_pair(run ? noise : silence, run ? silence : noise,
	                              run == 2 ? 0 : 100, 10, FIR_FIT_AUTO_RIDGE);

	ck_assert_double_eq(vector_kernels()->peak(fit.filters.samples[0], 10), 0);
	ck_assert_double_eq(fit.residual_energy, fit.desired_energy);
	ck_assert_int_eq(fit.singular, run != 1);
	audio_free(&fit.filters);
}

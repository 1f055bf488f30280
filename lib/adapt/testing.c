#include "adapt/testing.h"

#include <stdlib.h>
#include <string.h>

#include "adapt/tap_measures.h"

#define MATCH_DB (-75)

struct trial trial_create(int inputs, int outputs, long taps, long frames, double rms, double pole)
{
	struct trial trial = {inputs, outputs, taps, .frames = frames};

	for (int i = 0; i < inputs; i++) {
		trial.input[i] = test_noise(frames, rms * sqrt(1 - square(pole)), 1 + i);
		for (long n = 1; n < frames; n++)
			trial.input[i][n] += (float)pole * trial.input[i][n - 1];
	}
	for (int path = 0; path < inputs * outputs; path++) {
		trial.truth[path] = test_noise(taps, 2 / sqrt((double)taps), 10 + path);
		for (long m = 0; m < taps; m++)
			trial.truth[path][m] *= expf(-2 * (float)m / (float)taps);
	}
	trial_refilter(&trial, rms * db_to_amplitude(-50));
	return trial;
}

void trial_refilter(struct trial *trial, double noise_rms)
{
	for (int j = 0; j < trial->outputs; j++) {
		trial->target[j] = test_noise(trial->frames, noise_rms, 30 + j);
		trial->residual[j] = test_zeros(trial->frames);
		for (int i = 0; i < trial->inputs; i++) {
			float *echo =
			        test_filtered(trial->input[i], trial->frames,
			                      trial->truth[i * trial->outputs + j], trial->taps);

			for (long n = 0; n < trial->frames; n++)
				trial->target[j][n] += echo[n];
		}
	}
}

struct adaptive_config trial_config(const struct trial *trial, const char *name,
                                    const char *settings)
{
	struct adaptive_config config = {adaptive_find(name), trial->inputs, trial->outputs,
	                                 trial->taps, .rate_hz = TRIAL_RATE_HZ};
	size_t size = strlen(settings) + 1;
	char *text = memcpy(arena_alloc(&test_arena, size, 1), settings, size);

	ck_assert_ptr_nonnull(config.algorithm);
	for (char *key = strtok(text, "="); key; key = strtok(NULL, "=")) {
		ck_assert_ptr_nonnull(adaptive_find_parameter(config.algorithm->parameters, key));
		adaptive_settings_put(&config.settings, key, strtod(strtok(NULL, " "), NULL));
	}
	return config;
}

struct adaptive *trial_filter(const struct trial *trial, const char *name, const char *settings)
{
	struct adaptive_config config = trial_config(trial, name, settings);
	struct error error = {""};
	struct adaptive *filter = adaptive_create(&config, &error);

	ck_assert_msg(filter, "%s", error.text);
	return filter;
}

int trial_process(struct trial *trial, struct adaptive *filter, long first, long frames)
{
	float *input[MAX_TRIAL_CHANNELS], *target[MAX_TRIAL_CHANNELS],
	        *residual[MAX_TRIAL_CHANNELS];
	struct error error;

	for (int i = 0; i < trial->inputs; i++)
		input[i] = trial->input[i] + first;
	for (int j = 0; j < trial->outputs; j++) {
		target[j] = trial->target[j] + first;
		residual[j] = trial->residual[j] + first;
	}
	return adaptive_process(filter, input, target, residual, frames, &error);
}

double trial_misalignment_db(const struct trial *trial, struct adaptive *filter)
{
	struct audio taps = adaptive_get_taps(filter);
	struct audio truth = {TRIAL_RATE_HZ, taps.channels, trial->taps, (float **)trial->truth};
	double misalignment_db = taps_misalignment_db(&taps, &truth);

	audio_free(&taps);
	return misalignment_db;
}

double *plain_zeros(long count)
{
	return arena_doubles(&test_arena, count);
}

double plain_dot(const double *a, const double *b, long count)
{
	double sum = 0;

	for (long i = 0; i < count; i++)
		sum += a[i] * b[i];
	return sum;
}

void plain_add(double *out, const double *x, double gain, long count)
{
	for (long i = 0; i < count; i++)
		out[i] += gain * x[i];
}

double plain_sample(const struct trial *trial, const float *samples, long frame)
{
	return frame >= 0 && frame < trial->frames ? samples[frame] : 0;
}

void plain_vector(const struct plain *plain, long frame, double *x)
{
	const struct trial *trial = plain->trial;

	for (int i = 0; i < trial->inputs; i++)
		for (long m = 0; m < trial->taps; m++)
			*x++ = plain_sample(trial, trial->input[i], frame - m);
}

double plain_error(const struct plain *plain, long frame, double *x)
{
	plain_vector(plain, frame, x);
	return plain_sample(plain->trial, plain->trial->target[plain->output], frame) -
	       plain_dot(plain->w, x, plain->size);
}

void plain_solve(double *matrix, double *b, long size)
{
	for (long k = 0; k < size; k++) {
		for (long row = 0; row < size; row++) {
			double multiple =
			        row == k ? 0 : matrix[row * size + k] / matrix[k * size + k];

			plain_add(matrix + row * size, matrix + k * size, -multiple, size);
			b[row] -= multiple * b[k];
		}
	}
	for (long k = 0; k < size; k++)
		b[k] /= matrix[k * size + k];
}

static void assert_close(const char *name, const char *what, const float *got, const double *want,
                         long count)
{
	float *narrowed = test_zeros(count);

	for (long i = 0; i < count; i++)
		narrowed[i] = (float)want[i];

	double error_db = test_error_db(got, narrowed, count);

	ck_assert_msg(error_db < MATCH_DB, "%s: the %s are %.1f dB away", name, what, error_db);
}

void assert_matches(struct trial trial, const char *name, const char *settings,
                    void (*recursion)(struct plain *plain))
{
	struct adaptive *filter = trial_filter(&trial, name, settings);
	/* Calls of uneven lengths leave passes unfinished. */
	long early = round_up(trial.frames / 3 + 1, adaptive_block_frames(filter));

	ck_assert_int_eq(trial_process(&trial, filter, 0, early), 0);
	ck_assert_int_eq(trial_process(&trial, filter, early, trial.frames - early), 0);

	struct audio taps = adaptive_get_taps(filter);

	for (int j = 0; j < trial.outputs; j++) {
		long size = trial.taps * trial.inputs;
		struct plain plain = {&trial, j, size, plain_zeros(size),
		                      plain_zeros(trial.frames)};

		recursion(&plain);
		assert_close(name, "residuals", trial.residual[j], plain.residual, trial.frames);
		for (int i = 0; i < trial.inputs; i++)
			assert_close(name, "taps", taps.samples[i * trial.outputs + j],
			             plain.w + i * trial.taps, trial.taps);
	}
	audio_free(&taps);
	adaptive_destroy(filter);
}

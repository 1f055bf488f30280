/* What every FIR algorithm of the table promises at its defaults. */
#include <string.h>

#include "adapt/tap_measures.h"
#include "adapt/testing.h"
#include "core/vector.h"

static const char *const names[] = {"lms",    "dlms", "nlms", "pnlms", "ipnlms", "blms",  "sra",
                                    "newton", "apa",  "rls",  "fdaf",  "ufdaf",  "pfdaf", "kalman"};

#define FIRST_WHITENING 6
#define SECONDS(count) ((long)(count)*TRIAL_RATE_HZ)

static void assert_converges(struct trial *trial, const char *name, double limit_db)
{
	struct adaptive *filter = trial_filter(trial, name, "");

	ck_assert_int_eq(trial_process(trial, filter, 0, trial->frames), 0);

	double misalignment_db = trial_misalignment_db(trial, filter);

	ck_assert_msg(misalignment_db < limit_db, "%s: %.1f dB", name, misalignment_db);
	adaptive_destroy(filter);
}

LOOP_TEST(converges_at_any_level_and_gain, COUNT_OF(names))
{
	const double levels[][2] = {{1e-6, 1}, {1e4, 1}, {1e-4, 1e3}, {0.3, 1e-4}};

	for (int i = 0; i < COUNT_OF(levels); i++) {
		struct trial trial = trial_create(2, 2, 11, SECONDS(2), levels[i][0],
		                                  run >= FIRST_WHITENING ? 0.9 : 0);

		for (int path = 0; path < 4; path++)
			vector_kernels()->scale(trial.truth[path], trial.truth[path],
			                        (float)levels[i][1], trial.taps);
		trial_refilter(&trial, 1e-3 * levels[i][0] * levels[i][1]);
		assert_converges(&trial, names[run], -35);
	}
}

LOOP_TEST(converges_at_any_length, COUNT_OF(names))
{
	const long lengths[] = {1, 2, 65, 131};

	for (int i = 0; i < COUNT_OF(lengths); i++) {
		struct trial trial = trial_create(1, 1, lengths[i], SECONDS(2) + 1, 0.1, 0);

		assert_converges(&trial, names[run], -35);
	}
}

LOOP_TEST(silence_gives_silence, COUNT_OF(names))
{
	struct trial trial = trial_create(1, 1, 20, SECONDS(1), 0, 0);
	struct adaptive *filter = trial_filter(&trial, names[run], "");

	ck_assert_int_eq(trial_process(&trial, filter, 0, trial.frames), 0);
	ck_assert(vector_kernels()->peak(trial.residual[0], trial.frames) == 0);
	ck_assert_int_eq(adaptive_restarts(filter), 0);
	adaptive_destroy(filter);
}

/* Two seconds each of silence, a tone, a constant, silence again, and at last noise. */
LOOP_TEST(survives_poor_input_and_then_converges, COUNT_OF(names))
{
	struct trial trial = trial_create(1, 1, 24, SECONDS(12), 0.1, 0);

	for (long n = 0; n < SECONDS(8); n++) {
		double stages[] = {0, 0.5 * sin(0.2 * (double)n), 0.5, 0};

		trial.input[0][n] = (float)stages[n / SECONDS(2)];
	}
	trial_refilter(&trial, 1e-4);
	assert_converges(&trial, names[run], -35);
	ck_assert_float_lt(vector_kernels()->peak(trial.residual[0], trial.frames),
	                   3 * vector_kernels()->peak(trial.target[0], trial.frames));
}

/* The filter first fits a talker to the hiss of an idle reference, with enormous taps. */
LOOP_TEST(a_reference_that_starts_late_causes_no_burst, COUNT_OF(names))
{
	struct trial trial = trial_create(1, 1, 24, SECONDS(4), 0.1, 0);

	vector_kernels()->scale(trial.input[0], trial.input[0], 1e-5f, SECONDS(1));
	trial_refilter(&trial, 1e-4);
	vector_kernels()->add_scaled(trial.target[0], test_noise(SECONDS(1), 0.1, 99), 1,
	                             SECONDS(1));
	assert_converges(&trial, names[run], -30);
	ck_assert_float_lt(vector_kernels()->peak(trial.residual[0], trial.frames), 2);
}

LOOP_TEST(follows_a_path_that_changes, COUNT_OF(names))
{
	struct trial trial = trial_create(1, 1, 24, SECONDS(12), 0.1, 0);

	vector_kernels()->scale(trial.target[0], trial.target[0], -1, SECONDS(2));
	assert_converges(&trial, names[run], -30);
}

LOOP_TEST(resumes_from_given_taps, COUNT_OF(names))
{
	struct trial trial = trial_create(2, 3, 77, 2000, 0.1, 0.5);
	struct adaptive *filter = trial_filter(&trial, names[run], "");

	adaptive_set_taps(filter, &(struct audio){TRIAL_RATE_HZ, 6, trial.taps, trial.truth});
	ck_assert_double_lt(trial_misalignment_db(&trial, filter), -120);
	ck_assert_int_eq(trial_process(&trial, filter, 0, trial.frames), 0);
	ck_assert_double_lt(vector_energy(trial.residual[2], trial.frames),
	                    1e-4 * vector_energy(trial.target[2], trial.frames));
	adaptive_destroy(filter);
}

LOOP_TEST(answers_each_of_the_callers_blocks_at_once, COUNT_OF(names))
{
	struct trial trial = trial_create(1, 1, 100, 141L * 150, 0.1, 0);
	struct adaptive_config config = trial_config(&trial, names[run], "");
	struct error error;

	config.block_frames = 141;

	struct adaptive *filter = adaptive_create(&config, &error);

	ck_assert_int_eq(config.block_frames % adaptive_block_frames(filter), 0);
	for (long first = 0; first < trial.frames; first += config.block_frames)
		ck_assert_int_eq(trial_process(&trial, filter, first, config.block_frames), 0);
	ck_assert_double_lt(vector_energy(trial.residual[0] + trial.frames - 141, 141),
	                    1e-3 * vector_energy(trial.target[0] + trial.frames - 141, 141));
	ck_assert_double_lt(trial_misalignment_db(&trial, filter), -30);
	adaptive_destroy(filter);
}

LOOP_TEST(the_division_into_calls_changes_no_sample, COUNT_OF(names))
{
	struct trial whole = trial_create(1, 1, 140, 3000, 0.1, 0.5);
	struct trial parts = trial_create(1, 1, 140, 3000, 0.1, 0.5);
	struct adaptive *first = trial_filter(&whole, names[run], "");
	struct adaptive *second = trial_filter(&parts, names[run], "");
	long hop = adaptive_hop_frames(second);

	trial_process(&whole, first, 0, whole.frames);
	for (long n = 0; n < parts.frames; n += hop)
		trial_process(&parts, second, n, min_long(hop, parts.frames - n));
	ck_assert_mem_eq(whole.residual[0], parts.residual[0], whole.frames * sizeof(float));
	adaptive_destroy(first);
	adaptive_destroy(second);
}

LOOP_TEST(too_long_a_step_is_reported_as_divergence, COUNT_OF(names))
{
	if (!adaptive_find_parameter(adaptive_find(names[run])->parameters, "mu"))
		return;

	struct trial trial = trial_create(1, 1, 24, SECONDS(1), 1, 0);
	struct adaptive *filter = trial_filter(&trial, names[run], "mu=30");

	ck_assert_int_eq(trial_process(&trial, filter, 0, trial.frames), -1);
	adaptive_destroy(filter);
}

TEST(sizes_past_the_limits_are_refused)
{
	struct trial trial = {2, 1, .taps = 1025};
	struct adaptive_config config = trial_config(&trial, "rls", "");
	struct error error;

	ck_assert_ptr_null(adaptive_create(&config, &error));
	ck_assert_ptr_nonnull(strstr(error.text, "too costly"));
	config = trial_config(&trial, "pfdaf", "block=100");
	config.block_frames = 256;
	ck_assert_ptr_null(adaptive_create(&config, &error));
	ck_assert_ptr_nonnull(strstr(error.text, "does not divide"));
}

TEST(sparseness_runs_from_even_taps_to_a_single_one)
{
	ck_assert_double_eq_tol(taps_sparseness((float[]){1, -1, 1, -1}, 4), 0, 1e-12);
	ck_assert_double_eq_tol(taps_sparseness((float[]){0, -3, 0, 0}, 4), 1, 1e-12);
	ck_assert_double_eq_tol(taps_sparseness((float[]){3, 4, 0, 0}, 4), 0.6, 1e-12);
	ck_assert_double_nan(taps_sparseness((float[]){0, 0}, 2));
	ck_assert_double_nan(taps_sparseness((float[]){1}, 1));
}

/* The start is not taken for noise, which would shorten the step tenfold. */
TEST(a_long_filter_starts_at_full_speed)
{
	struct trial trial = trial_create(1, 1, 1000, 7000, 0.1, 0);

	assert_converges(&trial, "nlms", -17);
}

#include "solve/toeplitz.h"

#include "core/numeric.h"
#include "core/testing.h"

#define TAPS 100L

/* The correlation of an AR(1) process has a tridiagonal inverse, and a known condition number. */
TEST(a_predictor_has_one_tap_and_a_warm_start_costs_nothing)
{
	float *correlation = test_zeros(TAPS + 1), *next = correlation + 1;
	float *got = test_zeros(TAPS), *want = test_zeros(TAPS);

	for (long lag = 0; lag <= TAPS; lag++)
		correlation[lag] = 5 * powf(0.8f, (float)lag);
	want[0] = 0.8f;

	struct toeplitz *system = toeplitz_create(1, TAPS, &correlation);
	struct toeplitz_outcome cold = toeplitz_solve(system, &next, &got, 1e-6);

	ck_assert(cold.converged);
	ck_assert_double_lt(test_error_db(got, want, TAPS), -90);
	ck_assert_double_eq_tol(cold.explained_energy, 5 * 0.64, 1e-4);
	ck_assert_int_eq(toeplitz_solve(system, &next, &got, 1e-5).iterations, 0);
	ck_assert_double_eq_tol(toeplitz_condition(system), square(1.8 / 0.2), 4);
	toeplitz_destroy(system);
}

TEST(the_ridge_is_relative_to_the_mean_diagonal)
{
	float **correlation = arena_rows(&test_arena, 4, 3), **got = arena_rows(&test_arena, 2, 3);
	float *target[] = {(float[]){4, 0, 8}, (float[]){0, 8, 0}};

	correlation[0][0] = 2;
	correlation[3][0] = 6;

	struct toeplitz *system = toeplitz_create(2, 3, correlation);

	toeplitz_set_ridge(system, 0.5);
	toeplitz_solve(system, target, got, 1e-6);
	ck_assert_double_lt(test_error_db(got[0], (float[]){1, 0, 2}, 3), -110);
	ck_assert_double_lt(test_error_db(got[1], (float[]){0, 1, 0}, 3), -110);
	toeplitz_destroy(system);
}

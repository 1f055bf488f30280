#include "dsp/smoothing.h"

#include "core/numeric.h"
#include "core/testing.h"

static const double widths[] = {0, 1.0 / 48, 1.0 / 3, 1};

LOOP_TEST(a_ramp_averages_to_the_middle_of_each_band, COUNT_OF(widths))
{
	struct log_grid grid = log_grid_between(1, 1000, 12);
	float *bins = test_zeros(101);
	double *curve = arena_doubles(&test_arena, grid.count), edge = exp2(widths[run] / 2);

	for (int bin = 0; bin <= 100; bin++)
		bins[bin] = (float)(10 * bin);
	smooth_onto_grid(curve, grid, bins, 101, 10, widths[run]);
	for (int i = 0; i < grid.count; i++) {
		double hz = log_grid_hz(grid, i);

		ck_assert_double_eq_tol(curve[i], (hz / edge + fmin(hz * edge, 1000)) / 2, 1e-6);
		ck_assert_double_eq_tol(log_grid_position(grid, hz), i, 1e-9);
	}
}

TEST(smoothing_along_the_grid_keeps_the_area_of_a_spike)
{
	struct log_grid grid = log_grid_between(100, 1600, 12);
	double spike[49] = {[24] = 1}, out[49], area = 0;

	ck_assert_int_eq(grid.count, 49);
	smooth_along_grid(out, spike, grid, 0.5);
	for (int i = 0; i < grid.count; i++)
		area += out[i];
	ck_assert_double_eq_tol(area, 1, 1e-9);
	ck_assert_double_eq_tol(out[27], out[24] / 2, 1e-9);
}

TEST(bins_follow_the_curve_and_stay_level_beyond_it)
{
	const double curve[] = {1, 3, -1};
	const float want[] = {1, 1, 1, 2, 3, 2, 1, 0, -1, -1};
	float got[10];

	grid_to_bins(got, 10, 50, curve, log_grid_between(100, 400, 1));
	ck_assert_double_lt(test_error_db(got, want, 10), -120);
}

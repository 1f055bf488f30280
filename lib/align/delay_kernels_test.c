#include "align/delay_kernels.h"

#include <complex.h>

#include "core/numeric.h"
#include "core/testing.h"

KERNEL_TEST(decimation_matches_a_plain_loop)
{
	const float *x = test_noise(500, 1, 1), *taps = test_noise(48, 1, 2);
	float *got = test_zeros(37), want[37] = {0};

	delay_kernels()->add_decimated(got, 37, x + 1, 11, taps, 48, 0.5f);
	for (int n = 0; n < 37; n++)
		for (int k = 0; k < 48; k++)
			want[n] += 0.5f * taps[k] * x[1 + 11 * n + k];
	ck_assert_double_lt(test_error_db(got, want, 37), -120);
}

KERNEL_TEST(whitening_and_rotation_leave_only_a_phase)
{
	enum {
		BINS = 1040
	};
	struct spectrum bins = {test_noise(BINS, 1e-3, 1), test_noise(BINS, 1e-3, 2)};
	const float *re = test_noise(BINS, 1e-3, 1), *im = test_noise(BINS, 1e-3, 2);
	const float *weight = test_noise(BINS, 1, 3);

	bins.re[5] = bins.im[5] = 0;
	delay_kernels()->whiten(bins, weight, BINS);
	delay_kernels()->rotate(bins, BINS, 0.37);
	for (int k = 0; k < BINS; k++) {
		double complex want =
		        k == 5 ? 0 : weight[k] * cexp(I * (atan2(im[k], re[k]) + 0.37 * k));

		ck_assert_double_lt(cabs(bins.re[k] + I * bins.im[k] - want), 1e-4);
	}
}

KERNEL_TEST(accumulation_matches_a_plain_loop)
{
	enum {
		FRAMES = 3,
		FLOATS = 2 * SEARCH_BINS
	};
	const struct search_frame *mic = (void *)test_noise(FRAMES * FLOATS, 1, 1);
	const struct search_frame *ref = (void *)test_noise(FRAMES * FLOATS, 1, 2);
	struct search_frame sum = *mic;
	double got = delay_kernels()->accumulate(&sum, 0.5f, mic, ref, FRAMES), energy = 0;

	for (int k = 0; k < SEARCH_BINS; k++) {
		double complex want = 0.5 * (mic->re[k] + I * mic->im[k]);

		for (int i = 0; i < FRAMES; i++)
			want += (mic[i].re[k] + I * mic[i].im[k]) *
			        (ref[i].re[k] - I * ref[i].im[k]);
		ck_assert_double_lt(cabs(sum.re[k] + I * sum.im[k] - want), 1e-5);
		energy += square(cabs(want));
	}
	ck_assert_double_eq_tol(got / energy, 1, 1e-5);
}

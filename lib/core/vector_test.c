#include "core/vector.h"

#include "core/numeric.h"
#include "core/testing.h"

static const long lengths[] = {1, 3, 15, 17, 33, 63, 1025, 2111};

/* Starts one float past a vector boundary. */
static float *misaligned_noise(long count, unsigned seed)
{
	return test_noise(count + 1, 1, seed) + 1;
}

KERNEL_TEST(real_kernels_match_plain_loops)
{
	const struct vector_kernels *kernels = vector_kernels();

	for (int n = 0; n < COUNT_OF(lengths); n++) {
		long count = lengths[n];
		float *a = misaligned_noise(count, 1), *b = misaligned_noise(count, 2);
		float *got = test_zeros(count + 1), *want = test_zeros(count + 1);
		double dot = 0, peak = 0;

		for (long i = 0; i < count; i++) {
			dot += (double)a[i] * b[i];
			peak = fmax(peak, fabsf(a[i]));
			want[i] = (float)(3 * ((double)a[i] * b[i] + 0.5 * a[i]) - b[i]);
		}
		kernels->multiply(got, a, b, count);
		kernels->add_scaled(got, a, 0.5f, count);
		kernels->scale(got, got, 3, count);
		kernels->subtract(got, got, b, count);
		ck_assert_double_lt(test_error_db(got, want, count + 1), -120);
		ck_assert_double_eq_tol(kernels->dot(a, b, count), dot, 1e-4);
		ck_assert(kernels->peak(a, count) == peak);
	}
}

KERNEL_TEST(peak_finds_a_nan_anywhere)
{
	for (int place = 0; place < 37; place++) {
		float *x = test_noise(37, 1, 1);

		x[place] = NAN;
		ck_assert_float_infinite(vector_kernels()->peak(x, 37));
	}
}

KERNEL_TEST(complex_kernels_match_plain_loops)
{
	const struct vector_kernels *kernels = vector_kernels();

	for (int n = 0; n < COUNT_OF(lengths); n++) {
		long count = lengths[n];
		struct spectrum a = {misaligned_noise(count, 1), misaligned_noise(count, 2)};
		struct spectrum b = {misaligned_noise(count, 3), misaligned_noise(count, 4)};
		struct spectrum first = {test_zeros(count), test_zeros(count)};
		struct spectrum second = {test_zeros(count), test_zeros(count)};
		float *power = test_zeros(count);

		/* Either way round, a b + a conj(b) = 2 a Re(b). */
		kernels->product(first, a, b, count);
		kernels->add_cross(first, a, b, count);
		kernels->cross(second, a, b, count);
		ck_assert_float_eq_tol(second.im[0], a.im[0] * b.re[0] - a.re[0] * b.im[0], 1e-5);
		kernels->add_product(second, a, b, count);
		kernels->power(power, a, count);
		for (long i = 0; i < count; i++) {
			ck_assert_float_eq_tol(first.re[i], 2 * a.re[i] * b.re[i], 1e-5);
			ck_assert_float_eq_tol(first.im[i], 2 * a.im[i] * b.re[i], 1e-5);
			ck_assert_float_eq_tol(second.re[i], first.re[i], 1e-5);
			ck_assert_float_eq_tol(second.im[i], first.im[i], 1e-5);
			ck_assert_float_eq_tol(power[i], square(a.re[i]) + square(a.im[i]), 1e-5);
		}
	}
}

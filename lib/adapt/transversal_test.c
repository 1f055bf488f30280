/* The first-order filters against their recursions, written plainly. */
#include "adapt/delay_line.h"
#include "adapt/fir_kernels.h"
#include "adapt/testing.h"

/* One tap; under a vector; and long enough for the products to slide from pass to pass. */
static void assert_matches_at_all_sizes(const char *name, const char *settings,
                                        void (*recursion)(struct plain *plain))
{
	assert_matches(trial_create(1, 1, 1, 301, 0.1, 0.5), name, settings, recursion);
	assert_matches(trial_create(3, 2, 13, 701, 0.1, 0.5), name, settings, recursion);
	assert_matches(trial_create(2, 1, 149, 2999, 0.1, 0.5), name, settings, recursion);
}

static void plain_delayed(struct plain *plain, double mu, long delay)
{
	double *x = plain_zeros(plain->size);

	for (long n = 0; n < plain->trial->frames; n++) {
		plain->residual[n] = plain_error(plain, n, x);
		plain_vector(plain, n - delay, x);
		if (n >= delay)
			plain_add(plain->w, x, mu * plain->residual[n - delay], plain->size);
	}
}

static void plain_lms(struct plain *plain)
{
	plain_delayed(plain, 0.1, 0);
}

static void plain_soon(struct plain *plain)
{
	plain_delayed(plain, 0.05, 3);
}

static void plain_late(struct plain *plain)
{
	plain_delayed(plain, 0.02, 101);
}

KERNEL_TEST(lms_matches_its_recursion)
{
	assert_matches_at_all_sizes("lms", "mu=0.1", plain_lms);
}

KERNEL_TEST(dlms_matches_its_recursion)
{
	assert_matches_at_all_sizes("dlms", "mu=0.05 delay=3", plain_soon);
	assert_matches_at_all_sizes("dlms", "mu=0.02 delay=101", plain_late);
}

static void plain_nlms(struct plain *plain)
{
	double *x = plain_zeros(plain->size);

	for (long n = 0; n < plain->trial->frames; n++) {
		double e = plain->residual[n] = plain_error(plain, n, x);

		plain_add(plain->w, x, 0.7 * e / (0.01 + plain_dot(x, x, plain->size)),
		          plain->size);
	}
}

KERNEL_TEST(nlms_matches_its_recursion)
{
	assert_matches_at_all_sizes("nlms", "mu=0.7 delta=0.01", plain_nlms);
}

TEST(ipnlms_with_beta_of_minus_one_is_nlms)
{
	assert_matches_at_all_sizes("ipnlms", "mu=0.7 delta=0.01 beta=-1", plain_nlms);
}

static void step_in_proportion(struct plain *plain, long n, double *x, const double *g,
                               double delta)
{
	double e = plain->residual[n] = plain_error(plain, n, x), divisor = delta;

	for (long m = 0; m < plain->size; m++)
		divisor += g[m] * square(x[m]);
	for (long m = 0; m < plain->size; m++)
		plain->w[m] += 0.4 * e * g[m] * x[m] / divisor;
}

static void plain_pnlms(struct plain *plain)
{
	double *x = plain_zeros(plain->size), *g = plain_zeros(plain->size);

	for (long n = 0; n < plain->trial->frames; n++) {
		double largest = 0.02, sum = 0;

		for (long m = 0; m < plain->size; m++)
			largest = fmax(largest, fabs(plain->w[m]));
		for (long m = 0; m < plain->size; m++)
			sum += g[m] = fmax(0.1 * largest, fabs(plain->w[m]));
		for (long m = 0; m < plain->size; m++)
			g[m] /= sum;
		step_in_proportion(plain, n, x, g, 0.01 / (double)plain->size);
	}
}

KERNEL_TEST(pnlms_matches_its_recursion)
{
	assert_matches_at_all_sizes("pnlms", "mu=0.4 delta=0.01 rho=0.1 delta_p=0.02", plain_pnlms);
}

static void plain_ipnlms(struct plain *plain)
{
	double *x = plain_zeros(plain->size), *g = plain_zeros(plain->size);
	double beta = -0.25, even = (1 - beta) / (2 * (double)plain->size);

	for (long n = 0; n < plain->trial->frames; n++) {
		double sum = 0;

		for (long m = 0; m < plain->size; m++)
			sum += fabs(plain->w[m]);
		for (long m = 0; m < plain->size; m++)
			g[m] = even + (1 + beta) * fabs(plain->w[m]) / (2 * sum + 1e-12);
		step_in_proportion(plain, n, x, g, 0.01 * even);
	}
}

KERNEL_TEST(ipnlms_matches_its_recursion)
{
	assert_matches_at_all_sizes("ipnlms", "mu=0.4 delta=0.01 beta=-0.25", plain_ipnlms);
}

static void plain_blms(struct plain *plain)
{
	double *x = plain_zeros(plain->size);
	long frames = plain->trial->frames, block = 21;

	for (long first = 0; first < frames; first += block) {
		for (long n = first; n < min_long(first + block, frames); n++)
			plain->residual[n] = plain_error(plain, n, x);
		for (long n = first; n < min_long(first + block, frames); n++) {
			plain_vector(plain, n, x);
			plain_add(plain->w, x, 2 * plain->residual[n] / (double)block, plain->size);
		}
	}
}

KERNEL_TEST(blms_matches_its_recursion)
{
	assert_matches_at_all_sizes("blms", "mu=2 block=21", plain_blms);
}

/* Sliding sums still hold the rounding errors of the loud part, which a zero delta would expose. */
LOOP_TEST(a_sudden_hush_does_not_upset_an_unregularised_filter, 5)
{
	const char *names[] = {"nlms", "pnlms", "ipnlms", "apa", "sra"};
	struct trial trial = trial_create(1, 1, 150, 12000, 0.5, 0.5);

	for (long n = 6100; n < trial.frames; n++)
		trial.input[0][n] *= 1e-6f;
	trial_refilter(&trial, 0);

	struct adaptive *filter = trial_filter(&trial, names[run], "mu=0.5 delta=0");

	ck_assert_int_eq(trial_process(&trial, filter, 0, trial.frames), 0);
	ck_assert_double_lt(trial_misalignment_db(&trial, filter), -40);
	adaptive_destroy(filter);
}

KERNEL_TEST(correlate_matches_a_plain_loop)
{
	const long sizes[] = {1, 3, 16, 17, 64, 65, 131};

	for (int i = 0; i < COUNT_OF(sizes) * COUNT_OF(sizes); i++) {
		long count = sizes[i / COUNT_OF(sizes)], length = sizes[i % COUNT_OF(sizes)];
		float *a = test_noise(length + 1, 1, 1) + 1;
		float *x = test_noise(count + length + DELAY_LINE_SLACK, 1, 2) + 1;
		float *got = test_noise(count + 1, 1, 3), *want = test_noise(count + 1, 1, 3);

		for (long n = 0; n < count; n++)
			for (long k = 0; k < length; k++)
				want[n] += a[k] * x[n + k];
		fir_kernels()->correlate(got, count, a, length, x);
		ck_assert_double_lt(test_error_db(got, want, count + 1), -115);
	}
}

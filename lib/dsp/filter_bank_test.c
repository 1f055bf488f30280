#include "dsp/filter_bank.h"

#include <complex.h>

#include "core/numeric.h"
#include "core/testing.h"

#define HOP 48L
#define SPAN (BANK_SPAN_HOPS * HOP)

KERNEL_TEST(a_band_is_a_windowed_fourier_sum)
{
	struct filter_bank bank = filter_bank_create(HOP);
	const float *x = test_noise(SPAN + 1, 1, 1) + 1;

	filter_bank_analyse(&bank, x);
	for (int k = 0; k <= HOP; k++) {
		double complex sum = 0;

		for (int n = 0; n < SPAN; n++)
			sum += x[n] * bank.window[n] * cexp(-I * M_PI * k * n / HOP);
		ck_assert_double_lt(cabs(bank.bands.re[k] + I * bank.bands.im[k] - sum), 1e-4);
	}
	filter_bank_free(&bank);
}

KERNEL_TEST(synthesis_undoes_analysis)
{
	struct filter_bank bank = filter_bank_create(HOP);
	const float *x = test_noise(5 * SPAN, 1, 2);
	float *y = test_zeros(5 * SPAN);

	for (long at = 0; at <= 4 * SPAN; at += HOP) {
		filter_bank_analyse(&bank, x + at);
		filter_bank_synthesise(&bank, y + at);
	}
	ck_assert_double_lt(test_error_db(y + SPAN, x + SPAN, 3 * SPAN), -60);
	filter_bank_free(&bank);
}

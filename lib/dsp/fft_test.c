#include "dsp/fft.h"

#include "core/numeric.h"
#include "core/testing.h"

static const long sizes[] = {2, 6, 14, 32, 34, 90, 512, 1200};

KERNEL_TEST(matches_the_definition_and_inverts)
{
	for (int i = 0; i < COUNT_OF(sizes); i++) {
		long size = sizes[i], bins = size / 2 + 1;
		struct fft *fft = fft_create(size);
		struct spectrum got = arena_spectrum(&test_arena, bins);
		float *x = test_noise(size + 1, 1, i) + 1, *back = test_zeros(size + 1) + 1;

		fft_forward(fft, x, got);
		for (long k = 0; k < bins; k++) {
			double re = 0, im = 0;

			for (long n = 0; n < size; n++) {
				re += x[n] * cos(2 * M_PI * k * n / size);
				im -= x[n] * sin(2 * M_PI * k * n / size);
			}
			ck_assert_double_lt(hypot(got.re[k] - re, got.im[k] - im), 1e-4);
		}
		got.im[0] = got.im[bins - 1] = 7;
		fft_inverse(fft, got, back);
		ck_assert_double_lt(test_error_db(back, x, size), -125);
		fft_destroy(fft);
	}
}

TEST(fast_sizes_are_even_and_close)
{
	for (long minimum = 1; minimum < 5000; minimum++) {
		long size = fft_fast_size(minimum);

		ck_assert(size % 2 == 0 && size >= minimum && size <= minimum * 6 / 5 + 2);
	}
}

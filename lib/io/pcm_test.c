#include "io/pcm_kernels.h"

#include "core/numeric.h"
#include "core/testing.h"

KERNEL_TEST(quantising_matches_rounding_in_double)
{
	static const long lengths[] = {1, 7, 17, 1023};

	for (int bits = 16; bits <= 32; bits += 8) {
		for (int n = 0; n < COUNT_OF(lengths); n++) {
			const double scale = ldexp(1, bits - 1);
			long count = lengths[n], clipped = 0;
			float *x = test_noise(count, 0.6, n);
			int32_t *codes = arena_alloc(&test_arena, count + 1, sizeof *codes);
			long saturated = pcm_kernels()->quantise(codes, x, count, bits);

			for (long i = 0; i < count; i++) {
				double rounded = round(x[i] * scale);
				double held = clamp(rounded, -scale, scale - 1);
				/* The largest float under 2^31 is 128 short of it. */
				double slack = bits == 32 && held != rounded ? 128 : 0;

				clipped += held != rounded;
				ck_assert(fabs(ldexp(codes[i], bits - 32) - held) <= slack);
			}
			ck_assert_int_eq(saturated, clipped);
			ck_assert_int_eq(codes[count], 0);
		}
	}
}

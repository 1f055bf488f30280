#include "dsp/minimum_phase.h"

#include "core/numeric.h"
#include "core/testing.h"

TEST(a_zero_outside_the_circle_is_reflected_inside)
{
	const float late[] = {0, 0.5f, -1}, want[128] = {1, -0.5f};
	struct fft *fft = fft_create(128);
	struct spectrum bins = arena_spectrum(&test_arena, 65);
	float gain_db[65], got[128];

	fft_forward_padded(fft, late, 3, bins);
	for (int bin = 0; bin < 65; bin++)
		gain_db[bin] = (float)power_to_db(square(bins.re[bin]) + square(bins.im[bin]));
	minimum_phase_spectrum(fft, 128, gain_db, bins);
	fft_inverse(fft, bins, got);
	ck_assert_double_lt(test_error_db(got, want, 128), -110);
	fft_destroy(fft);
}

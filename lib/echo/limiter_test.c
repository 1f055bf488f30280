#include "echo/limiter.h"

#include "core/testing.h"
#include "core/vector.h"

TEST(only_a_large_excess_is_cut)
{
	const float *mic = test_noise(256, 1, 1), *same = test_noise(256, 1.5, 2);
	float *out = test_noise(256, 1.5, 2), *smear = test_noise(256, 1, 3);
	struct limiter limiter = {0}, after_silence = {0};

	limiter_apply(&limiter, mic, out, 256);
	ck_assert_mem_eq(out, same, 256 * sizeof *out);
	limiter_apply(&after_silence, test_zeros(256), smear, 256);
	ck_assert(vector_energy(smear + 32, 224) == 0);
}

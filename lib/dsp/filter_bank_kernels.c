#include "dsp/filter_bank_kernels.h"

#include "core/simd.h"

static void fold(float *folded, const float *samples, const float *window, long period)
{
	for (long n = 0; n < period; n += LANES) {
		vfloat sum = {0};

		for (long at = n; at < 4 * period; at += period)
			sum += v_load(window + at) * v_load(samples + at);
		v_store(folded + n, sum);
	}
}

static void add_unfolded(float *samples, const float *folded, const float *window, long period)
{
	for (int part = 0; part < 4; part++, samples += period, window += period)
		for (long n = 0; n < period; n += LANES)
			v_store(samples + n,
			        v_load(samples + n) + v_load(window + n) * v_load(folded + n));
}

const struct filter_bank_kernels KERNEL_TABLE(filter_bank_kernels) = {fold, add_unfolded};

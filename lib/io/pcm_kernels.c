#include "io/pcm_kernels.h"

#include "core/simd.h"

SIMD_INLINE vint quantise_vector(vfloat x, float scale, float top, int32_t unit, vint *saturated)
{
	vfloat wanted = x * scale, held = v_clamp(wanted, -scale, top);
	vint whole = __builtin_convertvector(held, vint);
	vfloat rest = held - __builtin_convertvector(whole, vfloat);

	/* A true comparison is -1. */
	*saturated -= v_abs(wanted - held) >= 0.5f;
	return (whole - (rest >= 0.5f) + (rest <= -0.5f)) * unit;
}

static long quantise(int32_t *out, const float *x, long count, int bits)
{
	const float scale = ldexpf(1, bits - 1), top = floorf(nextafterf(scale, 0));
	const int32_t unit = 1 << (32 - bits);
	vint saturated = {0}, codes;
	vfloat tail = {0};
	long i = 0, total = 0;

	for (; i + LANES <= count; i += LANES) {
		codes = quantise_vector(v_load(x + i), scale, top, unit, &saturated);
		memcpy(out + i, &codes, sizeof codes);
	}
	memcpy(&tail, x + i, (count - i) * sizeof *x);
	codes = quantise_vector(tail, scale, top, unit, &saturated);
	memcpy(out + i, &codes, (count - i) * sizeof *out);
	for (int lane = 0; lane < LANES; lane++)
		total += saturated[lane];
	return total;
}

const struct pcm_kernels KERNEL_TABLE(pcm_kernels) = {quantise};

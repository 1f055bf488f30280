#include "adapt/fir_kernels.h"

#include "core/numeric.h"
#include "core/simd.h"

/* Outputs are made four vectors at a time. */
#define TILE (4 * LANES)

struct tile {
	vfloat a, b, c, d;
};

SIMD_INLINE void add_scaled_tile(struct tile *sum, float gain, struct tile x)
{
	sum->a += gain * x.a;
	sum->b += gain * x.b;
	sum->c += gain * x.c;
	sum->d += gain * x.d;
}

SIMD_INLINE struct tile load_tile(const float *x)
{
	return (struct tile){v_load(x), v_load(x + LANES), v_load(x + 2 * LANES),
	                     v_load(x + 3 * LANES)};
}

/*
 * Unaligned loads are the cost. Terms LANES apart share three of their four vectors of x, so they
 * are taken in that order; and two such series at once, to keep eight sums in flight.
 */
SIMD_INLINE struct tile correlate_tile(const float *a, long length, const float *x)
{
	long whole = length - length % LANES;
	struct tile even = {0}, odd = {0};

	for (long phase = 0; phase < LANES && whole; phase += 2) {
		struct tile p = load_tile(x + phase), q = load_tile(x + phase + 1);

#pragma GCC unroll 4
		for (long k = phase; k < whole; k += LANES) {
			add_scaled_tile(&even, a[k], p);
			add_scaled_tile(&odd, a[k + 1], q);
			p = (struct tile){p.b, p.c, p.d, v_load(x + k + TILE)};
			q = (struct tile){q.b, q.c, q.d, v_load(x + k + TILE + 1)};
		}
	}
	for (long k = whole; k < length; k++)
		add_scaled_tile(&even, a[k], load_tile(x + k));
	return (struct tile){even.a + odd.a, even.b + odd.b, even.c + odd.c, even.d + odd.d};
}

static void correlate(float *out, long count, const float *a, long length, const float *x)
{
	for (long i = 0; i < count; i += TILE) {
		/* A whole tile of updates is common enough to deserve unrolled code. */
		struct tile sum = length == TILE ? correlate_tile(a, TILE, x + i)
		                                 : correlate_tile(a, length, x + i);
		vfloat parts[4] = {sum.a, sum.b, sum.c, sum.d};
		long end = min_long(TILE, count - i), k = 0;

		for (; k + LANES <= end; k += LANES)
			v_store(out + i + k, v_load(out + i + k) + parts[k / LANES]);
		for (; k < end; k++)
			out[i + k] += parts[k / LANES][k % LANES];
	}
}

const struct fir_kernels KERNEL_TABLE(fir_kernels) = {correlate};

/*
 * A Kalman filter with a diagonal covariance in each band (Enzner and Vary 2006). Its gain falls
 * when the residual is loud, so it needs no double-talk detector. Steps that keep one direction
 * mean that the path has changed, and raise the variance again.
 */
#ifndef ECHO_KALMAN_SIMD_H
#define ECHO_KALMAN_SIMD_H

#include "echo/band_kernels.h"
#include "echo/complex_simd.h"

#define TREND_KEEP 0.9f

struct prediction {
	vcomplex echo;
	vcomplex recent; /* the part of the echo that is owed to the latest steps */
	vfloat variance;
};

/* Applies the gain of frame t, and predicts frame t + direction in the same sweep. */
SIMD_INLINE struct prediction kalman_sweep(const struct band_filter *filter,
                                           const struct cell *const *ref, long t, long direction,
                                           int lane, vcomplex gain, vfloat shrink, vfloat ageing)
{
	struct prediction next = {0};
	struct tap *tap = filter->state;
	const float trend_keep = TREND_KEEP, trend_weight = filter->trend_weight;
	const long taps = filter->taps;

	for (int s = 0; s < filter->speakers; s++) {
		const struct cell *x = ref[s] + t + TAPS_AHEAD;

		for (long k = 0; k < taps; k++, tap++, x--) {
			vcomplex now = c_load(x, lane), coming = c_load(x + direction, lane);
			vfloat variance = l_load(&tap->variance, lane);
			vcomplex step = c_scale(c_cross(gain, now), variance);
			vcomplex weight = c_add(c_load(&tap->weight, lane), step);
			vcomplex trend = c_add(
			        c_scale(c_load(&tap->trend, lane), v_splat(trend_keep)), step);

			variance *= 1 - shrink * variance * c_power(now);
			variance += ageing * c_power(weight) + trend_weight * c_power(trend);
			c_store(&tap->weight, lane, weight);
			c_store(&tap->trend, lane, trend);
			l_store(&tap->variance, lane, variance);
			next.echo = c_add(next.echo, c_product(weight, coming));
			next.recent = c_add(next.recent, c_product(trend, coming));
			next.variance += variance * c_power(coming);
		}
	}
	return next;
}

#endif

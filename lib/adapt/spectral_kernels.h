/* The work in each bin of the frequency-domain filters. Counts are multiples of MAX_LANES. */
#ifndef ADAPT_SPECTRAL_KERNELS_H
#define ADAPT_SPECTRAL_KERNELS_H

#include "core/vector.h"

/* What a Kalman filter knows of one partition. */
struct kalman_partition {
	float *variance;
	struct spectrum trend; /* the mean of the latest steps */
};

struct spectral_kernels {
	/* power = keep power + gain |x|^2 */
	void (*follow_power)(float *power, float keep, float gain, struct spectrum x, long count);
	/* e *= mu / (a + gain b + least) */
	void (*normalise)(struct spectrum e, float mu, const float *a, const float *b, float gain,
	                  float least, long count);
	/* sum += variance |x|^2 */
	void (*add_uncertainty)(float *sum, const float *variance, struct spectrum x, long count);
	/* The step and the new variance of kalman.c; `inverse` holds 1 / (sum p |X|^2 + 2 s). */
	void (*kalman_step)(struct spectrum w, struct kalman_partition state, struct spectrum x,
	                    struct spectrum e, const float *inverse, float persistence,
	                    float inflow, long count);
	/* sum = 1 / (sum + gain noise + least) */
	void (*invert_sum)(float *sum, const float *noise, float gain, float least, long count);
};

DECLARE_KERNELS(spectral_kernels);

#endif

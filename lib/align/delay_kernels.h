#ifndef ALIGN_DELAY_KERNELS_H
#define ALIGN_DELAY_KERNELS_H

#include "core/vector.h"

#define SEARCH_BINS 64

struct search_frame {
	float re[SEARCH_BINS], im[SEARCH_BINS];
};

/* Counts of bins and taps are multiples of MAX_LANES. */
struct delay_kernels {
	/* out[n] += gain (taps . x[n factor ...]) */
	void (*add_decimated)(float *out, long count, const float *x, long factor,
	                      const float *taps, long tap_count, float gain);
	/* Sets each bin's magnitude to its weight. Silent bins stay silent. */
	void (*whiten)(struct spectrum bins, const float *weight, long count);
	/* Multiplies bin k by exp(j k angle). */
	void (*rotate)(struct spectrum bins, long count, double angle);
	/* sum = keep sum + the total of mic[i] conj(ref[i]). Returns the energy of sum. */
	float (*accumulate)(struct search_frame *sum, float keep, const struct search_frame *mic,
	                    const struct search_frame *ref, long frames);
};

DECLARE_KERNELS(delay_kernels);

#endif

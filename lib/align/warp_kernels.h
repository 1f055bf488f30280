#ifndef ALIGN_WARP_KERNELS_H
#define ALIGN_WARP_KERNELS_H

#include "align/warp.h"
#include "core/cpu.h"

#define WARP_TAPS (2 * WARP_REACH)

/* Output samples that share one pair of filters. */
#define WARP_RUN 64

struct warp_kernels {
	/* out[n] = sum over k of (taps[k] + n / WARP_RUN change[k]) x[n + k], for n < WARP_RUN. */
	void (*glide)(float *out, const float *x, const float *taps, const float *change);
};

DECLARE_KERNELS(warp_kernels);

#endif

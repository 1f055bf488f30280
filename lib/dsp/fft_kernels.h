/*
 * A real transform of 2 * half samples is a complex one of `half` points, z = even + j odd,
 * and one pass that separates the two. twiddle[k] is exp(-j pi k / half).
 */
#ifndef DSP_FFT_KERNELS_H
#define DSP_FFT_KERNELS_H

#include "core/vector.h"

struct fft_kernels {
	/* packed holds half + 1 points, the last a copy of the first. Writes bins 0 to half - 1. */
	void (*unpack)(struct spectrum bins, const float *packed, struct spectrum twiddle,
	               long half);
	/* Scaled, and in reverse order so that a forward transform inverts it. */
	void (*pack)(float *packed, struct spectrum bins, struct spectrum twiddle, long half);
};

DECLARE_KERNELS(fft_kernels);

#endif

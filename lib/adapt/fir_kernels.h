/*
 * Kernels for filters in the time domain. Weights are stored last tap first, so that they run
 * the same way as a delay line: the output at frame n is the sum of w[m] x[n - (taps - 1) + m].
 */
#ifndef ADAPT_FIR_KERNELS_H
#define ADAPT_FIR_KERNELS_H

#include "core/cpu.h"

struct fir_kernels {
	/*
	 * out[i] += the sum over k < length of a[k] x[i + k], for i < count. With weights as `a` it
	 * filters a block; with weights as `out` and gains as `a` it makes a block of updates.
	 * It may read, but does not use, up to DELAY_LINE_SLACK samples past the end of x.
	 */
	void (*correlate)(float *out, long count, const float *a, long length, const float *x);
};

DECLARE_KERNELS(fir_kernels);

#endif

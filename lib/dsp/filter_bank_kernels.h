#ifndef DSP_FILTER_BANK_KERNELS_H
#define DSP_FILTER_BANK_KERNELS_H

#include "core/cpu.h"

/* The window and the samples are four periods long. */
struct filter_bank_kernels {
	void (*fold)(float *folded, const float *samples, const float *window, long period);
	void (*add_unfolded)(float *samples, const float *folded, const float *window, long period);
};

DECLARE_KERNELS(filter_bank_kernels);

#endif

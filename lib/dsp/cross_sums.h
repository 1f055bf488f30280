/* Long sums of cross-spectra. Short runs are summed in float, and their totals in double. */
#ifndef DSP_CROSS_SUMS_H
#define DSP_CROSS_SUMS_H

#include "core/memory.h"
#include "core/vector.h"

struct cross_sum {
	long bins;
	int pending;
	struct spectrum run;
	double *re, *im; /* complete after cross_sum_settle */
};

struct cross_sum arena_cross_sum(struct arena *arena, long bins);
void cross_sum_clear(struct cross_sum *sum);

/* sum += a conj(b) */
void cross_sum_add(struct cross_sum *sum, struct spectrum a, struct spectrum b);

void cross_sum_settle(struct cross_sum *sum);

/* Settles the sum, and rounds it to floats. */
void cross_sum_read(struct cross_sum *sum, struct spectrum out);

#endif

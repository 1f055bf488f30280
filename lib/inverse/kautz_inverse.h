/* A compact recursive equaliser: a Kautz filter with fixed poles and fitted weights. */
#ifndef INVERSE_KAUTZ_INVERSE_H
#define INVERSE_KAUTZ_INVERSE_H

#include "inverse/task.h"

#define MAX_KAUTZ_INVERSE_PAIRS 128

struct kautz_term {
	double pole_re, pole_im;
	double weights[2];
};

struct kautz_inverse {
	int pairs;
	double gain; /* of the whole, on top of the weights */
	struct kautz_term terms[MAX_KAUTZ_INVERSE_PAIRS];
};

/* Fits config->pairs pairs to the correction `gain_db`, and writes their impulse response. */
void kautz_inverse_fit(const struct inverse_task *task, const double *gain_db,
                       struct kautz_inverse *kautz, float *taps);

#endif

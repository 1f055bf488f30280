/* Passes over a source in constant memory, which gather the sums that least squares needs. */
#ifndef SOLVE_CORRELATOR_H
#define SOLVE_CORRELATOR_H

#include "core/audio.h"

/* In the notation of solve/toeplitz.h. The correlator owns the arrays. */
struct correlations {
	long frames;
	double **input; /* c_ab, at [a * inputs + b] */
	float **tails;  /* the last taps - 1 samples of each input */
	float **target; /* g_a for output j, at [j * inputs + a] */
	double *energy; /* of each output */
};

struct correlator;

/* The source's first channels are the inputs, and the rest are the outputs. */
struct correlator *correlator_create(const struct source *source, int inputs, long taps);
void correlator_destroy(struct correlator *correlator);

/* Reads the source from where it stands to its end. Returns NULL on failure. */
const struct correlations *correlator_measure(struct correlator *correlator, struct error *error);

/*
 * Rewinds the source and replaces `target` and `energy` by those of what the filters leave of
 * each output. filters[j * inputs + a] leads from input a to output j.
 */
int correlator_measure_residual(struct correlator *correlator, float *const *filters,
                                struct error *error);

#endif

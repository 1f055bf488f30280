/* The FIR filters that best map some signals to others, in memory that the length does not change.
 */
#ifndef SOLVE_FIR_FIT_H
#define SOLVE_FIR_FIT_H

#include <stdbool.h>

#include "core/audio.h"

#define FIR_FIT_MAX_TAPS 262144

/* Taps times inputs times all channels. Each costs up to about 100 bytes. */
#define FIR_FIT_MAX_SIZE (1L << 24)

/* A ridge that follows from the noise: it holds down only what the data cannot determine. */
#define FIR_FIT_AUTO_RIDGE (-1.0)

enum fir_fit_method {
	/* Minimises the error over the samples of the outputs, with the inputs zero before them. */
	FIR_FIT_LEAST_SQUARES,
	/* Takes all signals as zero after their end too. Levinson for one input. */
	FIR_FIT_WIENER,
};

struct fir_fit_config {
	int inputs; /* the source's first channels; the rest are the outputs */
	long taps;
	double ridge; /* relative to the mean of the diagonal; 0 or FIR_FIT_AUTO_RIDGE will do */
	enum fir_fit_method method;
};

struct fir_fit {
	struct audio filters; /* channel i * outputs + j leads from input i to output j */
	long frames;
	double input_energy;                    /* the mean over the inputs */
	double desired_energy, residual_energy; /* summed over the outputs */
	double ridge;         /* as used; if automatic, the largest of any output */
	double condition;     /* of X'X, estimated; it saturates at about 1e10 */
	bool underdetermined; /* more unknowns than frames */
	bool singular;        /* the data leave some of the answer open */
	int passes, iterations;
};

/* Reads the source two or more times, first from where it stands. Free fit->filters afterwards. */
int fir_fit(const struct source *source, const struct fir_fit_config *config, struct fir_fit *fit,
            struct error *error);

#endif

#ifndef ECHO_DISTORTION_KERNELS_H
#define ECHO_DISTORTION_KERNELS_H

#include "echo/tiles.h"

#define MAX_BENDS 8

/* Past `knee` in magnitude, a curve's slope changes by one amount above 0 and another below. */
struct bend {
	float knee, upper_slope, lower_slope;
};

/* gain x plus the bends. */
struct curve {
	float gain;
	int count;
	struct bend bends[MAX_BENDS];
};

/* Normal equations for the bends' shares; only the lower triangle is filled. */
struct bend_equations {
	double matrix[MAX_BENDS][MAX_BENDS], right[MAX_BENDS];
	double residual;
};

struct distortion_kernels {
	void (*shape)(float *out, const float *x, long count, const struct curve *curve);
	/*
	 * Adds one tile's equations for explaining mic - echo by the bends' echoes. Each band may
	 * also rescale the echo, and each cell is weighted by the inverse of the residual near it.
	 */
	void (*add_equations)(struct bend_equations *equations, const struct cell *mic,
	                      const struct cell *echo, struct cell *const *bend_echoes, int bends,
	                      long frames);
};

DECLARE_KERNELS(distortion_kernels);

#endif

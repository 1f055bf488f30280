/* Support for the tests of the adaptive filters: a known system, and plain recursions beside it. */
#ifndef ADAPT_TESTING_H
#define ADAPT_TESTING_H

#include "adapt/adaptive.h"
#include "core/numeric.h"
#include "core/testing.h"

#define TRIAL_RATE_HZ 8000
#define MAX_TRIAL_CHANNELS 3

struct trial {
	int inputs, outputs;
	long taps, frames;
	float *input[MAX_TRIAL_CHANNELS], *target[MAX_TRIAL_CHANNELS];
	float *residual[MAX_TRIAL_CHANNELS];
	float *truth[MAX_TRIAL_CHANNELS * MAX_TRIAL_CHANNELS];
};

/* Inputs are noise of that level through one pole; targets have noise 50 dB under that level. */
struct trial trial_create(int inputs, int outputs, long taps, long frames, double rms, double pole);

/* Makes the targets again, after a test has changed the inputs or the truth. */
void trial_refilter(struct trial *trial, double noise_rms);

/* The settings are as on a command line, such as "mu=0.5 block=8". */
struct adaptive_config trial_config(const struct trial *trial, const char *name,
                                    const char *settings);
struct adaptive *trial_filter(const struct trial *trial, const char *name, const char *settings);

/* Filters frames first to first + frames in one call, and returns its status. */
int trial_process(struct trial *trial, struct adaptive *filter, long first, long frames);

double trial_misalignment_db(const struct trial *trial, struct adaptive *filter);

/* One output's recursion in double precision. Vectors are stacked inputs, newest sample first. */
struct plain {
	const struct trial *trial;
	int output;
	long size;
	double *w, *residual;
};

double *plain_zeros(long count);
double plain_dot(const double *a, const double *b, long count);
void plain_add(double *out, const double *x, double gain, long count);

/* Zero before the start and after the end. */
double plain_sample(const struct trial *trial, const float *samples, long frame);
void plain_vector(const struct plain *plain, long frame, double *x);

/* d - w'x at a frame. Leaves the frame's vector in x. */
double plain_error(const struct plain *plain, long frame, double *x);

/* Gaussian elimination; spoils the matrix, and replaces b by the solution. */
void plain_solve(double *matrix, double *b, long size);

/* Asserts that the algorithm gives the recursion's residuals and final taps, to -75 dB. */
void assert_matches(struct trial trial, const char *name, const char *settings,
                    void (*recursion)(struct plain *plain));

#endif

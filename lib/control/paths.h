/* A matrix of FIR filters, applied directly so that blocks of any size cost no latency. */
#ifndef CONTROL_PATHS_H
#define CONTROL_PATHS_H

#include "core/audio.h"
#include "core/memory.h"

struct paths {
	int inputs, outputs;
	long taps;
	float **reversed; /* [input * outputs + output], last tap first */
};

/* All zeros. */
struct paths paths_create(struct arena *arena, int inputs, int outputs, long taps);

/* From a matrix with inputs * outputs channels, which is cut or padded to fit. */
void paths_set(struct paths *paths, const struct audio *matrix);

/* The caller frees the result. */
struct audio paths_get(const struct paths *paths, int rate_hz);

/* Arithmetic on the taps of matrices that have the same number of paths and of taps. */
void paths_copy(struct paths *to, const struct paths *from);
void paths_scale(struct paths *paths, float gain);
void paths_add_scaled(struct paths *to, const struct paths *from, float gain);
double paths_dot(const struct paths *a, const struct paths *b);

/* out += path * in, for one path. `in` is in a delay line with taps - 1 samples of past. */
void paths_add_one(const struct paths *paths, int path, const float *in, float *out, long count);

/* Likewise for the whole matrix: each output gains the sum over the inputs. */
void paths_add(const struct paths *paths, float *const *in, float *const *out, long count);

/* Row (reference * inputs + input) * outputs + output of `filtered` gains path * reference. */
void paths_filter_each(const struct paths *paths, float *const *references, int reference_count,
                       float *const *filtered, long count);

/* The sum of the squares of all taps. */
double paths_energy(const struct paths *paths);

#endif

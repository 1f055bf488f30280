/* A block-circulant approximation of a block-Toeplitz matrix, which is quick to invert. */
#ifndef SOLVE_CIRCULANT_H
#define SOLVE_CIRCULANT_H

struct circulant;

/* The correlations are as in solve/toeplitz.h, and are multiplied by `scale`. */
struct circulant *circulant_create(int inputs, long taps, double *const *correlation, double scale);
void circulant_destroy(struct circulant *circulant);

/* Adds loading[a] to the diagonal of input a, and inverts. Returns the condition number. */
double circulant_invert(struct circulant *circulant, const double *loading);

/* out = the inverse times `in`; both hold the taps of one input after another. */
void circulant_apply_inverse(struct circulant *circulant, const float *in, float *out);

#endif

/* Small dense symmetric systems. Matrices are size by size, a row after another. */
#ifndef SOLVE_CHOLESKY_H
#define SOLVE_CHOLESKY_H

#include <stdbool.h>

/*
 * Replaces the lower triangle, which is all that it reads, by L such that L L' is the matrix.
 * Returns false, leaving the triangle spoilt, unless the matrix is positive definite.
 */
bool cholesky_factor(double *matrix, long size);

/* Replaces the vector by L^-1 times it. */
void cholesky_forward(const double *factor, long size, double *vector);

/* Replaces the right-hand side by the solution. */
void cholesky_solve(const double *factor, long size, double *vector);

#endif

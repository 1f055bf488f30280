/* Symmetric Toeplitz systems in O(size^2). */
#ifndef SOLVE_LEVINSON_H
#define SOLVE_LEVINSON_H

/*
 * Solves T solution = target, where `column` is the first column of T. Returns the order reached:
 * under `size` if T is not positive definite beyond it, and the rest of the solution is then zero.
 */
long levinson_solve(const double *column, const double *target, long size, double *solution);

#endif

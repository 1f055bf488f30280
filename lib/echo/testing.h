/* Tiles for this folder's tests, which last until the test ends. */
#ifndef ECHO_TESTING_H
#define ECHO_TESTING_H

#include <complex.h>

#include "core/testing.h"
#include "echo/tiles.h"

/* Each band has this power. */
static inline struct cell *test_cells(long frames, double power, unsigned seed)
{
	return (struct cell *)test_noise(frames * 2 * TILE_BANDS, creal(csqrt(power / 2)), seed);
}

static inline double complex band_of(const struct cell *cell, int band)
{
	return cell->re[band] + I * cell->im[band];
}

static inline void set_band(struct cell *cell, int band, double complex value)
{
	cell->re[band] = (float)creal(value);
	cell->im[band] = (float)cimag(value);
}

static inline double power_of(double complex value)
{
	return creal(value * conj(value));
}

#endif

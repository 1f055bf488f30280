/* Figures that describe a matrix of filters. */
#ifndef ADAPT_TAP_MEASURES_H
#define ADAPT_TAP_MEASURES_H

#include "core/audio.h"

/* Hoyer's measure: 0 for taps of equal size, 1 for a single tap. NaN for zeros, or one tap. */
double taps_sparseness(const float *taps, long count);

/* The energy of their difference over that of the truth. Their lengths may differ. */
double taps_misalignment_db(const struct audio *taps, const struct audio *truth);

#endif

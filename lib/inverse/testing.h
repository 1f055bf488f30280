/* Known systems and plain double-precision measurements, for the tests of this folder. */
#ifndef INVERSE_TESTING_H
#define INVERSE_TESTING_H

#include <complex.h>

#include "core/testing.h"
#include "inverse/design.h"

#define TEST_RATE_HZ 16000
#define TEST_FRAMES 4000

/* The defaults of eq-inverse at TEST_RATE_HZ. */
struct inverse_config test_inverse_config(enum inverse_method method, enum inverse_phase phase);

/* TEST_FRAMES of a pulse at `delay`, followed by decaying noise of this RMS. */
float *test_room(long delay, double reverberation, unsigned seed);

/* In place, over TEST_FRAMES: (n[0] + n[1] s / q + n[2] s^2) / (1 + s / q + s^2), s = 1 at hz. */
void test_biquad(float *samples, double hz, double q, const double numerator[3]);

/* The taps for one loudspeaker, from responses of TEST_FRAMES. */
float *test_design(const struct inverse_config *config, float *const *responses, int seats,
                   struct speaker_design *design);

double complex test_response_at(const float *taps, long count, double hz);
double test_gain_db(const float *taps, long count, double hz);

#endif

/* Seeded random numbers: SplitMix64 (Steele, Lea and Flood 2014). */
#ifndef CORE_RANDOM_H
#define CORE_RANDOM_H

#include <stdint.h>

/* Any value is a good seed: struct random random = {seed}. */
struct random {
	uint64_t state;
};

uint64_t random_bits(struct random *random);

/* In [0, 1). */
double random_uniform(struct random *random);

/* Zero mean, unit variance. */
double random_gaussian(struct random *random);

void random_fill_gaussian(struct random *random, float *samples, long count, double rms);

#endif

#include "core/random.h"

#include <math.h>

uint64_t random_bits(struct random *random)
{
	uint64_t bits = random->state += 0x9e3779b97f4a7c15;

	bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
	bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
	return bits ^ bits >> 31;
}

double random_uniform(struct random *random)
{
	return (double)(random_bits(random) >> 11) * 0x1p-53;
}

/* Marsaglia's polar method. */
double random_gaussian(struct random *random)
{
	for (;;) {
		double x = 2 * random_uniform(random) - 1;
		double y = 2 * random_uniform(random) - 1;
		double radius_squared = x * x + y * y;

		if (radius_squared > 0 && radius_squared < 1)
			return x * sqrt(-2 * log(radius_squared) / radius_squared);
	}
}

void random_fill_gaussian(struct random *random, float *samples, long count, double rms)
{
	for (long i = 0; i < count; i++)
		samples[i] = (float)(rms * random_gaussian(random));
}

#include "room/testing.h"

#include "core/numeric.h"

float *test_decay(long frames, double t60_frames, double floor_db, unsigned seed)
{
	float *decay = test_noise(frames, 1, seed);
	const float *noise = test_noise(frames, db_to_amplitude(floor_db), seed + 1000);

	for (long n = 0; n < frames; n++)
		decay[n] = (float)(decay[n] * db_to_amplitude(-60 * (double)n / t60_frames) +
		                   noise[n]);
	return decay;
}

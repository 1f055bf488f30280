#include "adapt/tap_measures.h"

#include "core/numeric.h"

double taps_sparseness(const float *taps, long count)
{
	double size = 0, energy = 0, root = sqrt((double)count);

	for (long m = 0; m < count; m++) {
		size += fabsf(taps[m]);
		energy += square(taps[m]);
	}
	if (count < 2 || energy == 0)
		return NAN;
	return clamp((root - size / sqrt(energy)) / (root - 1), 0, 1);
}

double taps_misalignment_db(const struct audio *taps, const struct audio *truth)
{
	double difference = 0, energy = 0;

	for (int path = 0; path < truth->channels; path++) {
		for (long m = 0; m < max_long(taps->frames, truth->frames); m++) {
			double want = m < truth->frames ? truth->samples[path][m] : 0;

			difference +=
			        square((m < taps->frames ? taps->samples[path][m] : 0) - want);
			energy += square(want);
		}
	}
	return power_to_db(difference / energy);
}

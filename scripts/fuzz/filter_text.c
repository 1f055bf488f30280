/* Filters as text. */
#include "fuzz.h"

#include <math.h>

#include "core/limits.h"
#include "io/filter_file.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct audio filter;
	struct error error;

	if (filter_text_parse(data, (long)size, "text", &filter, &error) < 0)
		return 0;
	assert(filter.frames >= 1 && filter.channels >= 1 && filter.channels <= MAX_CHANNELS);
	for (int channel = 0; channel < filter.channels; channel++)
		for (long i = 0; i < filter.frames; i++)
			assert(fabsf(filter.samples[channel][i]) <= MAX_SAMPLE);
	audio_free(&filter);
	return 0;
}

#include "cli/filters.h"

#include <stddef.h>

#include "cli/message.h"
#include "core/limits.h"
#include "dsp/resample.h"
#include "io/byte_input.h"
#include "io/response_text.h"

struct audio load_filter(const char *path, const struct raw_format *raw, int rate_hz,
                         struct filter_info *info)
{
	struct filter_info found = {.name = input_name(path)};
	struct audio filter;
	struct error error;

	require(filter_file_read(path, raw, &filter, &found.shape, &error), &error);
	found.file_rate_hz = filter.rate_hz;
	if (!filter.rate_hz && !rate_hz)
		fail("%s: is text, which has no sample rate; give it as audio", found.name);
	if (!filter.rate_hz)
		filter.rate_hz = rate_hz;
	if (rate_hz && filter.rate_hz != rate_hz) {
		if (filter.frames * filter.channels * rate_hz / filter.rate_hz > MAX_LOADED_SAMPLES)
			fail("%s: would be over the limit of %ld samples at %d Hz", found.name,
			     MAX_LOADED_SAMPLES, rate_hz);

		struct audio resampled = resample_filter(&filter, rate_hz, &found.lead_frames);

		detail("%s: resampled from %d to %d Hz", found.name, filter.rate_hz, rate_hz);
		audio_free(&filter);
		filter = resampled;
	}
	if (info)
		*info = found;
	return filter;
}

struct audio load_causal_filter(const char *path, int rate_hz, struct filter_info *info)
{
	struct audio loaded = load_filter(path, NULL, rate_hz, info);
	struct audio causal =
	        audio_excerpt(&loaded, info->lead_frames, loaded.frames - info->lead_frames);

	audio_free(&loaded);
	return causal;
}

struct frequency_response load_frequency_response(const char *path)
{
	struct frequency_response response = {0};
	struct error error;

	if (path)
		require(response_text_read(path, &response, &error), &error);
	return response;
}

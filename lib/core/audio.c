#include "core/audio.h"

#include <stdlib.h>
#include <string.h>

#include "core/memory.h"
#include "core/numeric.h"

struct audio audio_create(int rate_hz, int channels, long frames)
{
	struct audio audio = {rate_hz, channels, frames, memory_alloc(channels, sizeof(float *))};

	for (int channel = 0; channel < channels; channel++)
		audio.samples[channel] = memory_alloc(frames, sizeof(float));
	return audio;
}

void audio_resize(struct audio *audio, long frames)
{
	for (int channel = 0; channel < audio->channels; channel++) {
		float *samples = memory_resize(audio->samples[channel], frames, sizeof(float));

		if (frames > audio->frames)
			memset(samples + audio->frames, 0,
			       (frames - audio->frames) * sizeof(float));
		audio->samples[channel] = samples;
	}
	audio->frames = frames;
}

void samples_excerpt(float *out, const float *samples, long length, long first, long count)
{
	long start = clamp_long(-first, 0, count);
	long end = clamp_long(length - first, start, count);

	memset(out, 0, start * sizeof *out);
	if (end > start)
		memcpy(out + start, samples + (first + start), (end - start) * sizeof *out);
	memset(out + end, 0, (count - end) * sizeof *out);
}

struct audio audio_excerpt(const struct audio *audio, long first, long frames)
{
	struct audio excerpt = audio_create(audio->rate_hz, audio->channels, frames);

	for (int channel = 0; channel < audio->channels; channel++)
		samples_excerpt(excerpt.samples[channel], audio->samples[channel], audio->frames,
		                first, frames);
	return excerpt;
}

void audio_free(struct audio *audio)
{
	for (int channel = 0; channel < audio->channels; channel++)
		free(audio->samples[channel]);
	free(audio->samples);
	*audio = (struct audio){0};
}

static long read_cursor(void *state, float *const *samples, long frames, struct error *error)
{
	struct audio_cursor *cursor = state;
	long count = min_long(frames, cursor->audio->frames - cursor->position);

	(void)error;
	for (int channel = 0; channel < cursor->audio->channels; channel++)
		memcpy(samples[channel], cursor->audio->samples[channel] + cursor->position,
		       count * sizeof(float));
	cursor->position += count;
	return count;
}

static int rewind_cursor(void *state, struct error *error)
{
	struct audio_cursor *cursor = state;

	(void)error;
	cursor->position = 0;
	return 0;
}

struct source audio_source(struct audio_cursor *cursor)
{
	return (struct source){cursor->audio->rate_hz, cursor->audio->channels, cursor, read_cursor,
	                       rewind_cursor};
}

/* Samples in memory, one array a channel; and sources that deliver them a block at a time. */
#ifndef CORE_AUDIO_H
#define CORE_AUDIO_H

#include "core/error.h"

/* A signal, or a matrix of filters: channel i * outputs + j leads from input i to output j. */
struct audio {
	int rate_hz;
	int channels;
	long frames;
	float **samples; /* [channel][frame]; full scale is 1 */
};

/* Silence. */
struct audio audio_create(int rate_hz, int channels, long frames);

/* Cuts the end off, or adds silence to it. */
void audio_resize(struct audio *audio, long frames);

/* A copy of frames first to first + frames; whatever lies outside the original is silence. */
struct audio audio_excerpt(const struct audio *audio, long first, long frames);

void audio_free(struct audio *audio);

/* As audio_excerpt, for one array of `length` samples. */
void samples_excerpt(float *out, const float *samples, long length, long first, long count);

struct source {
	int rate_hz;
	int channels;
	void *state;
	/* Returns the frames read, fewer than asked only at the end, or -1. */
	long (*read)(void *state, float *const *samples, long frames, struct error *error);
	int (*rewind)(void *state, struct error *error);
};

struct audio_cursor {
	const struct audio *audio;
	long position;
};

/* A source that reads from memory; the cursor must outlive it. */
struct source audio_source(struct audio_cursor *cursor);

#endif

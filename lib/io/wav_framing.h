/*
 * Where the samples of a WAV or RF64 stream start and end. libsndfile trusts the declared size,
 * which writers on a pipe cannot know, so the framing is ours and only the coding is its.
 */
#ifndef IO_WAV_FRAMING_H
#define IO_WAV_FRAMING_H

#include "io/audio_format.h"
#include "io/byte_input.h"

#define WAV_COMMENT_BYTES 256
#define WAV_MAX_HEADER_BYTES (128 + WAV_COMMENT_BYTES)

/* A stream whose end is in doubt is read this far ahead. */
#define WAV_TRAILER_BYTES 4096

struct wav_layout {
	int rate_hz;
	int channels;
	int subtype; /* libsndfile's */
	int frame_bytes;
	int64_t data_bytes; /* -1: to the end of the input */
	bool may_end_in_tags;
	bool may_outlast; /* data_bytes, which could be another writer's placeholder rescaled */
	char comment[WAV_COMMENT_BYTES];
};

/*
 * Returns 1 with the input at the first sample; 0 with the input untouched if this is another
 * format, or a WAV whose samples are compressed; or -1.
 */
int wav_read_header(struct byte_input *input, struct wav_layout *layout, struct error *error);

/* The length of the LIST chunk that these bytes end with, or 0. */
long wav_trailer_bytes(const unsigned char *bytes, long count);

/* Whether these bytes, which follow the declared end of a stream, are more samples. */
bool wav_samples_follow(const unsigned char *bytes, long count);

/*
 * Builds the plainest header and returns its length. A `patchable` one has the same length
 * whatever its data_bytes, and becomes RF64 past 4 GiB.
 */
long wav_build_header(unsigned char header[WAV_MAX_HEADER_BYTES], const struct wav_layout *layout,
                      bool patchable);

#endif

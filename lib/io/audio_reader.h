/* Audio from a file or a pipe, in any format that libsndfile knows, as finite floats. */
#ifndef IO_AUDIO_READER_H
#define IO_AUDIO_READER_H

#include "core/audio.h"
#include "io/wav_framing.h"

struct audio_info {
	const char *name; /* for messages */
	int rate_hz;
	int channels;
	long frames;            /* -1 if not known in advance */
	enum encoding encoding; /* the narrowest that loses nothing */
	bool is_pipe;
	char comment[WAV_COMMENT_BYTES];
};

struct audio_reader;

/* Where warnings about input go, as "file: problem". */
void audio_reader_on_warning(void (*handler)(const char *format, ...));

/*
 * Takes over the input, which must be at its start, and closes it even on failure. raw may be
 * NULL. Rewinding works for a file, and for a pipe that was spooled.
 */
struct audio_reader *audio_reader_start(struct byte_input *input, const struct raw_format *raw,
                                        struct error *error);

/* byte_input_open, byte_input_spool if `rewindable`, then audio_reader_start. */
struct audio_reader *audio_reader_open(const char *path, const struct raw_format *raw,
                                       bool rewindable, struct error *error);

void audio_reader_close(struct audio_reader *reader);
const struct audio_info *audio_reader_info(const struct audio_reader *reader);
struct source audio_reader_source(struct audio_reader *reader);

/* Frames that can be read without waiting for a writer; LONG_MAX once none can be awaited. */
long audio_reader_ready_frames(const struct audio_reader *reader);

/* Reads all that is left of a source, up to MAX_LOADED_SAMPLES. */
int source_load(struct source source, const char *name, struct audio *audio, struct error *error);

#endif

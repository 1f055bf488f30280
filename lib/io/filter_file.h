/* Filters and impulse responses: audio, or text with a tap a line and a channel a column. */
#ifndef IO_FILTER_FILE_H
#define IO_FILTER_FILE_H

#include "core/audio.h"
#include "io/audio_format.h"

#define SHAPE_NOTE_BYTES 64

/* Channel s * microphones + m leads from loudspeaker s to microphone m. Zeros if unknown. */
struct matrix_shape {
	int speakers, microphones;
};

/* The comment that records a shape in an audio file. Returns `note`. */
const char *shape_note_format(char note[SHAPE_NOTE_BYTES], struct matrix_shape shape);

/* A note that does not fit the channels, as after another program has picked some, is void. */
struct matrix_shape shape_note_parse(const char *comment, int channels);

/* Text, in any form that io/number_table.h takes, has no rate: rate_hz is 0. */
int filter_text_parse(const unsigned char *bytes, long count, const char *name,
                      struct audio *filter, struct error *error);

/* Gives at least one tap. raw may be NULL. */
int filter_file_read(const char *path, const struct raw_format *raw, struct audio *filter,
                     struct matrix_shape *shape, struct error *error);

#endif

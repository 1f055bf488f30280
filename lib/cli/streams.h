/* Audio in and out as the shared options ask. Every function here exits on failure. */
#ifndef CLI_STREAMS_H
#define CLI_STREAMS_H

#include "io/audio_pair.h"
#include "io/audio_writer.h"
#include "io/output_file.h"

struct stream_settings {
	struct pair_config pair;
	const char *output_path;
	int container, encoding;
};

extern struct stream_settings stream_settings;

int parse_raw_format(const char *text, void *format, struct error *error);
int parse_channel_list(const char *text, void *list, struct error *error);

/* clang-format off */
#define OUTPUT_OPTION(what) \
	{"output", 'o', "FILE", "write " what " here (default: standard output)", \
	 .output = &stream_settings.output_path}

#define AUDIO_OUTPUT_OPTIONS(what) \
	OUTPUT_OPTION(what), \
	{"type", 't', "TYPE", "container of the output (default: by extension, else wav)", \
	 .choice = &stream_settings.container, .choices = container_names}, \
	{"encoding", 'e', "ENC", "sample encoding of the output", \
	 .choice = &stream_settings.encoding, .choices = encoding_names}

#define RAW_OPTION \
	{"raw", 0, "ENC:RATE:CHANNELS", "INPUT has no header, such as s16:16000:2", \
	 .custom = &stream_settings.pair.input_raw, .parse = parse_raw_format}

#define PAIR_OPTIONS(what) \
	{"ref", 'r', "FILE", "the reference: " what, \
	 .input = &stream_settings.pair.reference_path}, \
	{"ref-channels", 0, "LIST", "the reference is these channels of INPUT, from 1", \
	 .custom = &stream_settings.pair.reference_channels, .parse = parse_channel_list}, \
	RAW_OPTION, \
	{"ref-raw", 0, "ENC:RATE:CHANNELS", "the reference has no header", \
	 .custom = &stream_settings.pair.reference_raw, .parse = parse_raw_format}
/* clang-format on */

/* INPUT, under --raw; and INPUT with its reference. Both describe it in the report. */
struct audio_reader *open_input(const char *path, bool rewindable);
struct audio_pair *open_pair(const char *path, bool rewindable);

struct output_shape {
	int rate_hz;
	int channels;
	long frames;            /* -1 if not known in advance */
	enum encoding encoding; /* unless -e or the container says otherwise */
	const char *comment;
};

/* -t and -e apply to -o, which is `path` NULL, and to any other output on "-". */
struct audio_writer *open_output(const char *path, struct output_shape shape);
void write_output(struct audio_writer *writer, float *const *samples, long frames);

/* Warns of clipping, with the gain that would avoid it. */
struct writer_totals finish_output(struct audio_writer *writer);

/* The three above for a whole signal, as f32 by default. The comment may be NULL. */
struct writer_totals save_audio(const char *path, const struct audio *audio, const char *comment);

/* For tables; NULL is -o. run_finish closes it and checks for failures. */
FILE *open_text_output(const char *path);

#endif

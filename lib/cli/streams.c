#include "cli/streams.h"

#include <string.h>

#include "cli/message.h"
#include "cli/report.h"
#include "core/numeric.h"

struct stream_settings stream_settings = {
        .output_path = "-",
        .container = CONTAINER_UNSET,
        .encoding = ENCODING_UNSET,
};

int parse_raw_format(const char *text, void *format, struct error *error)
{
	return raw_format_parse(text, format, error);
}

int parse_channel_list(const char *text, void *list, struct error *error)
{
	return channel_list_parse(text, list, error);
}

static void describe(const char *key, const struct audio_info *info)
{
	json_t *object = report_object(report_root(), key);

	report_text(object, "name", info->name);
	report_integer(object, "rate_hz", info->rate_hz);
	report_integer(object, "channels", info->channels);
	detail("%s: %s, %d Hz, %d channel%s", info->name, key, info->rate_hz, info->channels,
	       info->channels == 1 ? "" : "s");
}

struct audio_reader *open_input(const char *path, bool rewindable)
{
	struct error error;
	struct audio_reader *reader = require_pointer(
	        audio_reader_open(path, &stream_settings.pair.input_raw, rewindable, &error),
	        &error);

	describe("input", audio_reader_info(reader));
	return reader;
}

struct audio_pair *open_pair(const char *path, bool rewindable)
{
	struct pair_config *config = &stream_settings.pair;
	struct error error;

	if (!config->reference_path && !config->reference_channels.count)
		fail_usage("a reference is needed, the sound that was played: give -r FILE, or "
		           "--ref-channels LIST if it is in the input");
	if (config->reference_channels.count &&
	    (config->reference_path || config->reference_raw.channels))
		fail_usage("--ref-channels goes with neither --ref nor --ref-raw");
	config->input_path = path;
	config->rewindable = rewindable;

	struct audio_pair *pair = require_pointer(audio_pair_open(config, &error), &error);

	describe("input", audio_pair_input(pair));
	describe("reference", audio_pair_reference(pair));
	return pair;
}

static enum encoding choose_encoding(enum container container, enum encoding asked,
                                     enum encoding usual)
{
	if (asked != ENCODING_UNSET &&
	    (container == CONTAINER_TEXT || !container_format(container, asked)))
		fail_usage("--encoding: %s cannot hold %s", container_names[container],
		           encoding_names[asked]);
	if (asked != ENCODING_UNSET)
		return asked;
	if (container_format(container, usual))
		return usual;
	return container_format(container, ENCODING_F32) ? ENCODING_F32 : ENCODING_S24;
}

struct audio_writer *open_output(const char *path, struct output_shape shape)
{
	bool follows_options = !path || strcmp(path, "-") == 0;
	const char *target = path ? path : stream_settings.output_path;
	enum container container = follows_options && stream_settings.container != CONTAINER_UNSET
	                                   ? stream_settings.container
	                                   : container_for_path(target);
	enum encoding asked = follows_options ? stream_settings.encoding : ENCODING_UNSET;
	struct writer_config config = {
	        container,     choose_encoding(container, asked, shape.encoding),
	        shape.rate_hz, shape.channels,
	        shape.frames,  shape.comment};
	struct error error;

	if (shape.channels > MAX_CHANNELS)
		fail("%s: would have %d channels, over the limit of %d", target, shape.channels,
		     MAX_CHANNELS);
	return require_pointer(audio_writer_open(target, &config, &error), &error);
}

void write_output(struct audio_writer *writer, float *const *samples, long frames)
{
	struct error error;

	require(audio_writer_write(writer, samples, frames, &error), &error);
}

struct writer_totals finish_output(struct audio_writer *writer)
{
	struct writer_totals totals;
	struct error error;

	require(audio_writer_finish(writer, &totals, &error), &error);
	if (totals.clipped_samples)
		warning("%s: %ld samples clipped; a gain of %.1f dB, or -e f32, would avoid it",
		        totals.name, totals.clipped_samples,
		        -ceil(10 * power_to_db(square(totals.peak)) + 0.01) / 10);
	return totals;
}

struct writer_totals save_audio(const char *path, const struct audio *audio, const char *comment)
{
	struct audio_writer *writer =
	        open_output(path, (struct output_shape){audio->rate_hz, audio->channels,
	                                                audio->frames, ENCODING_F32, comment});

	write_output(writer, audio->samples, audio->frames);
	return finish_output(writer);
}

FILE *open_text_output(const char *path)
{
	struct error error;
	struct output_file *file = require_pointer(
	        output_file_open(path ? path : stream_settings.output_path, &error), &error);

	return file->stream;
}

#include "io/audio_reader.h"

#include <limits.h>
#include <poll.h>
#include <sndfile.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/limits.h"
#include "core/memory.h"
#include "core/numeric.h"
#include "core/vector.h"
#include "io/pcm_kernels.h"

#define BLOCK_SAMPLES 8192

struct audio_reader {
	struct audio_info info;
	struct byte_input *input;
	SNDFILE *sndfile;
	bool framed;              /* by us; otherwise libsndfile reads the file itself */
	struct wav_layout layout; /* if framed */
	int64_t data_start;
	const unsigned char *coded; /* what libsndfile decodes next, if framed */
	long promised_frames;       /* by the header of a file that is not framed, or -1 */
	long frames_read;
	bool warned;
	float interleaved[BLOCK_SAMPLES];
};

static void (*warn)(const char *format, ...);

void audio_reader_on_warning(void (*handler)(const char *format, ...))
{
	warn = handler;
}

static sf_count_t coded_length(void *reader)
{
	(void)reader;
	return SF_COUNT_MAX / 2;
}

static sf_count_t coded_seek(sf_count_t offset, int whence, void *reader)
{
	(void)whence;
	(void)reader;
	return offset;
}

static sf_count_t coded_read(void *to, sf_count_t count, void *state)
{
	struct audio_reader *reader = state;

	memcpy(to, reader->coded, count);
	reader->coded += count;
	return count;
}

static sf_count_t coded_tell(void *reader)
{
	(void)reader;
	return 0;
}

static int check_limits(const struct audio_info *info, struct error *error)
{
	if (info->rate_hz < MIN_RATE_HZ || info->rate_hz > MAX_RATE_HZ)
		return error_set(error, "%s: the rate of %d Hz is outside %d to %d Hz", info->name,
		                 info->rate_hz, MIN_RATE_HZ, MAX_RATE_HZ);
	if (info->channels < 1 || info->channels > MAX_CHANNELS)
		return error_set(error, "%s: has %d channels, outside 1 to %d", info->name,
		                 info->channels, MAX_CHANNELS);
	return 0;
}

static int start_framed(struct audio_reader *reader, struct error *error)
{
	static SF_VIRTUAL_IO coded = {coded_length, coded_seek, coded_read, NULL, coded_tell};
	const struct wav_layout *layout = &reader->layout;
	struct audio_info *info = &reader->info;
	SF_INFO format = {.samplerate = layout->rate_hz,
	                  .channels = layout->channels,
	                  .format = SF_FORMAT_RAW | SF_ENDIAN_LITTLE | layout->subtype};

	reader->framed = true;
	reader->data_start = reader->input->position;
	info->rate_hz = layout->rate_hz;
	info->channels = layout->channels;
	info->encoding = encoding_for_subtype(layout->subtype);
	memcpy(info->comment, layout->comment, sizeof info->comment);
	if (check_limits(info, error) < 0)
		return -1;
	if (!info->is_pipe && !layout->may_end_in_tags) {
		int64_t present = reader->input->size - reader->data_start;

		if (layout->data_bytes > present)
			return error_set(error, "%s: truncated: holds %ld of %ld frames",
			                 info->name, (long)(present / layout->frame_bytes),
			                 (long)(layout->data_bytes / layout->frame_bytes));
		info->frames = (layout->data_bytes < 0 ? present : layout->data_bytes) /
		               layout->frame_bytes;
	}
	reader->sndfile = sf_open_virtual(&coded, SFM_READ, &format, reader);
	return reader->sndfile ? 0 : error_set(error, "%s: %s", info->name, sf_strerror(NULL));
}

static int refuse_format(const char *name, struct error *error)
{
	return error_set(error, "%s: not a known audio format, or samples without a header", name);
}

/* Refuses a pipe of something else by its first bytes: it may never end. */
static int spool_audio(struct byte_input *input, struct error *error)
{
	const unsigned char *bytes;
	long held = input->size < 0 ? byte_input_peek(input, SIGNATURE_BYTES, &bytes, error) : 0;

	if (held >= SIGNATURE_BYTES && !signature_is_audio(bytes))
		return refuse_format(input->name, error);
	return held < 0 ? -1 : byte_input_spool(input, error);
}

static int start_whole(struct audio_reader *reader, struct error *error)
{
	struct audio_info *info = &reader->info;
	SF_INFO format = {0};

	if (spool_audio(reader->input, error) < 0 || byte_input_seek(reader->input, 0, error) < 0)
		return -1;
	if (reader->input->size == 0)
		return error_set(error, "%s: is empty", info->name);
	reader->sndfile = sf_open_fd(reader->input->fd, SFM_READ, &format, SF_FALSE);
	if (!reader->sndfile && sf_error(NULL) == SF_ERR_UNRECOGNISED_FORMAT)
		return refuse_format(info->name, error);
	if (!reader->sndfile)
		return error_set(error, "%s: %s", info->name, sf_strerror(NULL));

	const char *comment = sf_get_string(reader->sndfile, SF_STR_COMMENT);
	bool length_is_exact = (format.format & SF_FORMAT_TYPEMASK) != SF_FORMAT_MPEG &&
	                       format.frames < SF_COUNT_MAX / 2;

	info->rate_hz = format.samplerate;
	info->channels = format.channels;
	info->encoding = encoding_for_subtype(format.format & SF_FORMAT_SUBMASK);
	info->frames = reader->promised_frames = length_is_exact ? format.frames : -1;
	snprintf(info->comment, sizeof info->comment, "%s", comment ? comment : "");
	return check_limits(info, error);
}

struct audio_reader *audio_reader_start(struct byte_input *input, const struct raw_format *raw,
                                        struct error *error)
{
	struct audio_reader *reader = memory_alloc(1, sizeof *reader);
	int framed = 1;

	reader->input = input;
	reader->info =
	        (struct audio_info){.name = input->name, .frames = -1, .is_pipe = input->is_pipe};
	if (raw && raw->channels)
		reader->layout = (struct wav_layout){
		        .rate_hz = raw->rate_hz,
		        .channels = raw->channels,
		        .subtype = encoding_subtype(raw->encoding),
		        .frame_bytes = raw->channels * encoding_bytes(raw->encoding),
		        .data_bytes = -1,
		};
	else
		framed = wav_read_header(input, &reader->layout, error);
	if (framed >= 0 && (framed ? start_framed(reader, error) : start_whole(reader, error)) == 0)
		return reader;
	audio_reader_close(reader);
	return NULL;
}

struct audio_reader *audio_reader_open(const char *path, const struct raw_format *raw,
                                       bool rewindable, struct error *error)
{
	struct byte_input *input = byte_input_open(path, error);
	int (*spool)(struct byte_input *, struct error *) =
	        raw && raw->channels ? byte_input_spool : spool_audio;

	if (input && (!rewindable || spool(input, error) == 0))
		return audio_reader_start(input, raw, error);
	byte_input_close(input);
	return NULL;
}

void audio_reader_close(struct audio_reader *reader)
{
	if (!reader)
		return;
	if (reader->sndfile)
		sf_close(reader->sndfile);
	byte_input_close(reader->input);
	free(reader);
}

const struct audio_info *audio_reader_info(const struct audio_reader *reader)
{
	return &reader->info;
}

long audio_reader_ready_frames(const struct audio_reader *reader)
{
	const struct byte_input *input = reader->input;
	struct pollfd pipe = {.fd = input->fd, .events = POLLIN};
	long held = input->end - input->start;

	if (input->size >= 0 || input->ended || (poll(&pipe, 1, 0) > 0 && pipe.revents & POLLHUP))
		return LONG_MAX;
	return held / reader->layout.frame_bytes;
}

/* Judges a stream that has ended with `spare` bytes after its last whole frame. */
static int check_ending(struct audio_reader *reader, int64_t consumed, long spare,
                        struct error *error)
{
	const struct audio_info *info = &reader->info;
	bool is_pad_byte = spare == 1 && consumed % 2 == 1;

	if (byte_input_interrupted())
		return 0;
	if (spare && !is_pad_byte)
		return error_set(error, "%s: truncated inside a frame", info->name);
	if (consumed + spare >= reader->layout.data_bytes || reader->warned)
		return 0;
	if (!info->is_pipe)
		return error_set(error, "%s: truncated while being read", info->name);
	reader->warned = true;
	if (warn)
		warn("%s: truncated, or its writer did not know the length: ended after %ld frames",
		     info->name, (long)(consumed / reader->layout.frame_bytes));
	return 0;
}

/* Lifts the declared size if samples go on after the `left` bytes that remain of it. */
static int look_past_end(struct audio_reader *reader, long left, struct error *error)
{
	const unsigned char *bytes;
	long held = byte_input_peek(reader->input, left + WAV_TRAILER_BYTES, &bytes, error);

	reader->layout.may_outlast = false;
	if (held > left && wav_samples_follow(bytes + left, held - left))
		reader->layout.data_bytes = -1;
	return held < 0 ? -1 : 0;
}

static long decode_framed(struct audio_reader *reader, float *to, long frames, struct error *error)
{
	const struct wav_layout *layout = &reader->layout;
	int64_t consumed = reader->input->position - reader->data_start;
	long wanted = frames * layout->frame_bytes;
	long ahead = layout->may_end_in_tags ? WAV_TRAILER_BYTES : 0;

	if (layout->may_outlast && consumed + wanted > layout->data_bytes &&
	    look_past_end(reader, layout->data_bytes - consumed, error) < 0)
		return -1;
	if (layout->data_bytes >= 0)
		wanted = min_long(wanted, layout->data_bytes - consumed);

	long held = byte_input_peek(reader->input, wanted + ahead, &reader->coded, error);

	if (held < 0)
		return -1;
	if (ahead && held < wanted + ahead)
		held -= wav_trailer_bytes(reader->coded, held);

	long usable = min_long(held, wanted), count = usable / layout->frame_bytes;
	long whole = count * layout->frame_bytes;

	if (count < frames && check_ending(reader, consumed + whole, usable - whole, error) < 0)
		return -1;
	sf_readf_float(reader->sndfile, to, count);
	byte_input_skip(reader->input, whole);
	return count;
}

static long decode_whole(struct audio_reader *reader, float *to, long frames, struct error *error)
{
	long count = byte_input_interrupted() ? 0 : sf_readf_float(reader->sndfile, to, frames);

	if (sf_error(reader->sndfile))
		return error_set(error, "%s: truncated or damaged: %s", reader->info.name,
		                 sf_strerror(reader->sndfile));
	if (count < frames && reader->frames_read + count < reader->promised_frames &&
	    !byte_input_interrupted())
		return error_set(error, "%s: truncated: holds %ld of %ld frames", reader->info.name,
		                 reader->frames_read + count, reader->promised_frames);
	return count;
}

static int check_samples(const struct audio_reader *reader, const float *samples, long frames,
                         struct error *error)
{
	int channels = reader->info.channels;
	long bad = 0;

	if (vector_kernels()->peak(samples, frames * channels) <= MAX_SAMPLE)
		return 0;
	while (fabsf(samples[bad]) <= MAX_SAMPLE)
		bad++;
	return error_set(error, "%s: frame %ld, channel %ld, is %s", reader->info.name,
	                 reader->frames_read + bad / channels + 1, bad % channels + 1,
	                 isfinite(samples[bad]) ? "more than 120 dB over full scale"
	                                        : "not a finite number");
}

static long read_frames(void *state, float *const *samples, long frames, struct error *error)
{
	struct audio_reader *reader = state;
	int channels = reader->info.channels;
	long done = 0;

	while (done < frames) {
		long wanted = min_long(frames - done, BLOCK_SAMPLES / channels);
		float *block = channels == 1 ? samples[0] + done : reader->interleaved;
		long count = reader->framed ? decode_framed(reader, block, wanted, error)
		                            : decode_whole(reader, block, wanted, error);

		if (count < 0 || check_samples(reader, block, count, error) < 0)
			return -1;
		if (channels > 1)
			pcm_kernels()->deinterleave(samples, block, channels, done, count);
		reader->frames_read += count;
		done += count;
		if (count < wanted)
			break;
	}
	return done;
}

static int rewind_frames(void *state, struct error *error)
{
	struct audio_reader *reader = state;

	reader->frames_read = 0;
	if (reader->framed)
		return byte_input_seek(reader->input, reader->data_start, error);
	/* Not every codec can seek, but all can start again. */
	sf_close(reader->sndfile);
	reader->sndfile = NULL;
	return start_whole(reader, error);
}

struct source audio_reader_source(struct audio_reader *reader)
{
	return (struct source){reader->info.rate_hz, reader->info.channels, reader, read_frames,
	                       rewind_frames};
}

int source_load(struct source source, const char *name, struct audio *audio, struct error *error)
{
	long most_frames = MAX_LOADED_SAMPLES / source.channels, filled = 0;
	float *ends[2 * MAX_CHANNELS]; /* enough for an input with its reference */

	*audio = audio_create(source.rate_hz, source.channels, 0);
	while (filled == audio->frames && filled <= most_frames) {
		audio->frames = min_long(2 * filled + BLOCK_SAMPLES, most_frames + 1);
		for (int channel = 0; channel < source.channels; channel++) {
			audio->samples[channel] = memory_resize(audio->samples[channel],
			                                        audio->frames, sizeof(float));
			ends[channel] = audio->samples[channel] + filled;
		}

		long count = source.read(source.state, ends, audio->frames - filled, error);

		if (count < 0) {
			audio_free(audio);
			return -1;
		}
		filled += count;
	}
	if (filled > most_frames) {
		audio_free(audio);
		return error_set(error, "%s: is longer than the limit of %ld frames", name,
		                 most_frames);
	}
	audio_resize(audio, filled);
	return 0;
}

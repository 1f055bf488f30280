#include "io/audio_pair.h"

#include <stdlib.h>
#include <string.h>

#include "core/memory.h"
#include "dsp/resample.h"

struct audio_pair {
	struct audio_info input_info, reference_info;
	struct audio_reader *input_reader, *reference_reader;
	struct resampler *resampler;
	struct source input, reference;
	/* For one joint stream: where each channel goes, with the reference's counted first. */
	int place[MAX_CHANNELS];
};

static int find_channel(const struct channel_list *list, int channel)
{
	for (int i = 0; i < list->count; i++)
		if (list->index[i] == channel)
			return i;
	return -1;
}

int channel_list_parse(const char *text, struct channel_list *list, struct error *error)
{
	list->count = 0;
	for (const char *at = text;;) {
		char *end;
		long first = strtol(at, &end, 10);
		long last = *end == '-' ? strtol(end + 1, &end, 10) : first;

		if (first < 1 || last < first || last > MAX_CHANNELS || (*end && *end != ','))
			return error_set(
			        error,
			        "'%s' is not a list of channels from 1 to %d, such as 2 or 1,3-4",
			        text, MAX_CHANNELS);
		for (long channel = first; channel <= last; channel++) {
			if (find_channel(list, (int)channel - 1) >= 0)
				return error_set(error, "channel %ld is listed twice", channel);
			list->index[list->count++] = (int)channel - 1;
		}
		if (!*end)
			return 0;
		at = end + 1;
	}
}

static int split_channels(struct audio_pair *pair, const struct channel_list *list,
                          struct error *error)
{
	int channels = pair->input_info.channels, next = list->count;

	for (int i = 0; i < list->count; i++)
		if (list->index[i] >= channels)
			return error_set(error, "%s: has no channel %d to be the reference",
			                 pair->input_info.name, list->index[i] + 1);
	if (list->count == channels)
		return error_set(error, "%s: has no channel left beside the reference",
		                 pair->input_info.name);
	for (int channel = 0; channel < channels; channel++) {
		int listed = find_channel(list, channel);

		pair->place[channel] = listed >= 0 ? listed : next++;
	}
	pair->reference_info = pair->input_info;
	pair->reference_info.channels = list->count;
	pair->input_info.channels = channels - list->count;
	return 0;
}

static int open_reference(struct audio_pair *pair, const struct pair_config *config,
                          struct error *error)
{
	pair->reference_reader = audio_reader_open(config->reference_path, &config->reference_raw,
	                                           config->rewindable, error);
	if (!pair->reference_reader)
		return -1;
	pair->reference_info = *audio_reader_info(pair->reference_reader);
	pair->reference = audio_reader_source(pair->reference_reader);
	if (pair->reference.rate_hz != pair->input.rate_hz) {
		pair->resampler = resampler_create(pair->reference, pair->input.rate_hz);
		pair->reference = resampler_source(pair->resampler);
		pair->reference_info.rate_hz = pair->input.rate_hz;
		pair->reference_info.frames = -1;
	}
	return 0;
}

struct audio_pair *audio_pair_open(const struct pair_config *config, struct error *error)
{
	struct audio_pair *pair = memory_alloc(1, sizeof *pair);

	pair->input_reader = audio_reader_open(config->input_path, &config->input_raw,
	                                       config->rewindable, error);
	if (pair->input_reader) {
		pair->input_info = *audio_reader_info(pair->input_reader);
		pair->input = audio_reader_source(pair->input_reader);
		if ((config->reference_path
		             ? open_reference(pair, config, error)
		             : split_channels(pair, &config->reference_channels, error)) == 0)
			return pair;
	}
	audio_pair_close(pair);
	return NULL;
}

void audio_pair_close(struct audio_pair *pair)
{
	if (!pair)
		return;
	resampler_destroy(pair->resampler);
	audio_reader_close(pair->input_reader);
	audio_reader_close(pair->reference_reader);
	free(pair);
}

const struct audio_info *audio_pair_input(const struct audio_pair *pair)
{
	return &pair->input_info;
}

const struct audio_info *audio_pair_reference(const struct audio_pair *pair)
{
	return &pair->reference_info;
}

static long read_padded(struct source source, float *const *samples, long frames,
                        struct error *error)
{
	long count = source.read(source.state, samples, frames, error);

	for (int channel = 0; count >= 0 && channel < source.channels; channel++)
		memset(samples[channel] + count, 0, (frames - count) * sizeof(float));
	return count;
}

static void route(const struct audio_pair *pair, float *const *input, float *const *reference,
                  float **joint)
{
	int references = pair->reference_info.channels;

	for (int channel = 0; channel < pair->input.channels; channel++) {
		int place = pair->place[channel];

		joint[channel] = place < references ? reference[place] : input[place - references];
	}
}

long audio_pair_read(struct audio_pair *pair, float *const *input, float *const *reference,
                     long frames, long *reference_frames, struct error *error)
{
	long input_count, reference_count;

	if (pair->reference_reader) {
		input_count = read_padded(pair->input, input, frames, error);
		reference_count = input_count < 0
		                          ? -1
		                          : read_padded(pair->reference, reference, frames, error);
	} else {
		float *joint[MAX_CHANNELS];

		route(pair, input, reference, joint);
		input_count = reference_count = read_padded(pair->input, joint, frames, error);
	}
	if (reference_frames)
		*reference_frames = reference_count;
	return reference_count < 0 ? -1 : input_count;
}

static long read_joint(void *state, float *const *samples, long frames, struct error *error)
{
	struct audio_pair *pair = state;

	return audio_pair_read(pair, samples + pair->reference_info.channels, samples, frames, NULL,
	                       error);
}

static int rewind_joint(void *state, struct error *error)
{
	struct audio_pair *pair = state;

	if (pair->reference_reader && pair->reference.rewind(pair->reference.state, error) < 0)
		return -1;
	return pair->input.rewind(pair->input.state, error);
}

struct source audio_pair_source(struct audio_pair *pair)
{
	return (struct source){pair->input.rate_hz,
	                       pair->reference_info.channels + pair->input_info.channels, pair,
	                       read_joint, rewind_joint};
}

int audio_pair_load(struct audio_pair *pair, struct audio *input, struct audio *reference,
                    struct error *error)
{
	int references = pair->reference_info.channels;

	if (!pair->reference_reader) {
		if (source_load(audio_pair_source(pair), pair->input_info.name, reference, error) <
		    0)
			return -1;
		*input = *reference;
		input->channels = pair->input_info.channels;
		input->samples = memory_alloc(input->channels, sizeof(float *));
		memcpy(input->samples, reference->samples + references,
		       input->channels * sizeof(float *));
		reference->channels = references;
		return 0;
	}
	if (source_load(pair->input, pair->input_info.name, input, error) < 0)
		return -1;
	if (source_load(pair->reference, pair->reference_info.name, reference, error) == 0)
		return 0;
	audio_free(input);
	return -1;
}

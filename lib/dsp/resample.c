#include "dsp/resample.h"

#include <soxr.h>
#include <stdbool.h>
#include <stdlib.h>

#include "core/memory.h"
#include "core/numeric.h"
#include "core/vector.h"

/* Small, so that a live pipe is not kept waiting. */
#define BLOCK_FRAMES 128

/* libsoxr's ringing is under -120 dB this many samples of the lower rate from a pulse. */
#define RINGING_FRAMES 128

/* Lead-in and tail are kept down to this share of the filter's peak: -100 dB. */
#define NEGLIGIBLE_SHARE 1e-5f

struct resampler {
	struct source from;
	int rate_hz;
	soxr_t soxr;
	struct audio block;
	long filled, used;
	bool ended;
	float **in, **out; /* the places reached in each channel */
};

static soxr_t open_soxr(const struct resampler *resampler)
{
	soxr_io_spec_t planar = soxr_io_spec(SOXR_FLOAT32_S, SOXR_FLOAT32_S);
	soxr_quality_spec_t quality = soxr_quality_spec(SOXR_HQ, 0);
	soxr_runtime_spec_t runtime = soxr_runtime_spec(1);

	runtime.log2_min_dft_size = 8;
	return memory_require(soxr_create(resampler->from.rate_hz, resampler->rate_hz,
	                                  resampler->from.channels, NULL, &planar, &quality,
	                                  &runtime));
}

struct resampler *resampler_create(struct source from, int rate_hz)
{
	struct resampler *resampler = memory_alloc(1, sizeof *resampler);

	resampler->from = from;
	resampler->rate_hz = rate_hz;
	resampler->soxr = open_soxr(resampler);
	resampler->block = audio_create(from.rate_hz, from.channels, BLOCK_FRAMES);
	resampler->in = memory_alloc(from.channels, sizeof(float *));
	resampler->out = memory_alloc(from.channels, sizeof(float *));
	return resampler;
}

void resampler_destroy(struct resampler *resampler)
{
	if (!resampler)
		return;
	soxr_delete(resampler->soxr);
	audio_free(&resampler->block);
	free(resampler->in);
	free(resampler->out);
	free(resampler);
}

static long read_resampled(void *state, float *const *samples, long frames, struct error *error)
{
	struct resampler *resampler = state;
	struct source *from = &resampler->from;
	long done = 0;

	for (;;) {
		size_t used = 0, made = 0;

		for (int channel = 0; channel < from->channels; channel++) {
			resampler->in[channel] =
			        resampler->block.samples[channel] + resampler->used;
			resampler->out[channel] = samples[channel] + done;
		}
		soxr_error_t problem =
		        soxr_process(resampler->soxr, resampler->ended ? NULL : resampler->in,
		                     resampler->filled - resampler->used, &used, resampler->out,
		                     frames - done, &made);

		if (problem)
			return error_set(error, "resampling: %s", problem);
		resampler->used += (long)used;
		done += (long)made;
		if (done == frames || (resampler->ended && made == 0))
			return done;
		if (resampler->ended || resampler->used < resampler->filled)
			continue;
		resampler->used = 0;
		resampler->filled =
		        from->read(from->state, resampler->block.samples, BLOCK_FRAMES, error);
		if (resampler->filled < 0)
			return -1;
		resampler->ended = resampler->filled == 0;
	}
}

static int rewind_resampled(void *state, struct error *error)
{
	struct resampler *resampler = state;

	soxr_delete(resampler->soxr);
	resampler->soxr = open_soxr(resampler);
	resampler->filled = resampler->used = 0;
	resampler->ended = false;
	return resampler->from.rewind(resampler->from.state, error);
}

struct source resampler_source(struct resampler *resampler)
{
	return (struct source){resampler->rate_hz, resampler->from.channels, resampler,
	                       read_resampled, rewind_resampled};
}

struct audio resample_signal(const struct audio *signal, int rate_hz)
{
	if (rate_hz == signal->rate_hz)
		return audio_excerpt(signal, 0, signal->frames);

	struct audio_cursor cursor = {signal, 0};
	struct resampler *resampler = resampler_create(audio_source(&cursor), rate_hz);
	struct audio out = audio_create(rate_hz, signal->channels,
	                                lround((double)signal->frames * rate_hz / signal->rate_hz));
	struct error error;

	/* Reading from memory, libsoxr can fail only for want of more of it. */
	if (read_resampled(resampler, out.samples, out.frames, &error) < 0)
		memory_require(NULL);
	resampler_destroy(resampler);
	return out;
}

static float peak_between(const struct audio *audio, long first, long end)
{
	float peak = 0;

	for (int channel = 0; channel < audio->channels; channel++)
		peak = fmaxf(peak,
		             vector_kernels()->peak(audio->samples[channel] + first, end - first));
	return peak;
}

static long greatest_common_divisor(long a, long b)
{
	while (b) {
		long rest = a % b;

		a = b;
		b = rest;
	}
	return a;
}

struct audio resample_filter(const struct audio *filter, int rate_hz, long *lead_frames)
{
	double ratio = (double)rate_hz / filter->rate_hz;
	/* A whole number of frames at both rates, so that time zero stays on a sample. */
	long margin = round_up(lround(RINGING_FRAMES / fmin(ratio, 1)),
	                       filter->rate_hz / greatest_common_divisor(filter->rate_hz, rate_hz));
	struct audio padded = audio_excerpt(filter, -margin, filter->frames + 2 * margin);
	struct audio wide = resample_signal(&padded, rate_hz);
	long zero = lround((double)margin * ratio), first = 0, end = wide.frames;
	float negligible = NEGLIGIBLE_SHARE * peak_between(&wide, 0, end);

	while (first < zero && peak_between(&wide, first, first + 1) <= negligible)
		first++;
	while (end > zero + lround(ceil((double)filter->frames * ratio)) &&
	       peak_between(&wide, end - 1, end) <= negligible)
		end--;

	struct audio out = audio_excerpt(&wide, first, end - first);

	for (int channel = 0; channel < out.channels; channel++)
		vector_kernels()->scale(out.samples[channel], out.samples[channel],
		                        (float)(1 / ratio), out.frames);
	if (lead_frames)
		*lead_frames = zero - first;
	audio_free(&padded);
	audio_free(&wide);
	return out;
}

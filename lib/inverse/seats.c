#include "inverse/seats.h"

#include <stdlib.h>

#include "core/memory.h"
#include "core/numeric.h"
#include "core/vector.h"
#include "dsp/convolve.h"
#include "dsp/window.h"

/* Room for the slow rise of a subwoofer, and for the ringing of a band-limited measurement. */
#define LEAD_S 0.02

/* ISO 3382-1 starts a response where it first comes within 20 dB of its peak. */
#define ONSET_DB 20

/* Seats are matched on this much direct sound, and moved by half of it at most. */
#define DIRECT_S 0.002

#define DECAY_BLOCK_S 0.02
#define SHORTEST_DECAY_S 0.1

long seats_arrival(int rate_hz)
{
	return lround(LEAD_S * rate_hz);
}

long first_within_db(const float *samples, long frames, double db)
{
	double threshold = vector_kernels()->peak(samples, frames) * db_to_amplitude(-db);
	long frame = 0;

	while (frame < frames - 1 && fabsf(samples[frame]) < threshold)
		frame++;
	return frame;
}

long onset_of(struct response response)
{
	return first_within_db(response.samples, response.frames, ONSET_DB);
}

void fade_ends(float *samples, long count, long rise, long fall)
{
	for (long i = 0; i < rise; i++)
		samples[i] *= (float)window_hann((double)(rise - i) / (double)(rise + 1));
	for (long i = 0; i < fall; i++)
		samples[count - 1 - i] *=
		        (float)window_hann((double)(fall - i) / (double)(fall + 1));
}

/* Frames until the decay comes within 3 dB of the level of its last quarter. */
static long decay_frames(const float *samples, long frames, int rate_hz)
{
	long block = lround(DECAY_BLOCK_S * rate_hz), end = lround(SHORTEST_DECAY_S * rate_hz);
	long quarter = max_long(frames / 4, 1);
	double noise = vector_energy(samples + frames - quarter, quarter) / (double)quarter;

	while (end + block < frames &&
	       vector_energy(samples + end, block) > 2 * noise * (double)block)
		end += block;
	return end;
}

/* How far the direct sound of `other` lags that of `first`, each counted from its onset. */
static long direct_sound_lag(struct response first, struct response other, int rate_hz)
{
	long reach = lround(DIRECT_S / 2 * rate_hz), count = 3 * reach, best = 0;
	float *a = memory_alloc(4 * count, sizeof *a), *b = a + count, *match = b + count;
	const float *at_lag = match + count - 1;

	samples_excerpt(a, other.samples, other.frames, onset_of(other) - reach, count);
	samples_excerpt(b, first.samples, first.frames, onset_of(first) - reach, count);
	correlate(match, a, count, b, count);
	for (long lag = -reach; lag <= reach; lag++)
		if (fabsf(at_lag[lag]) > fabsf(at_lag[best]))
			best = lag;
	free(a);
	return best;
}

struct audio seats_gather(const struct response *responses, int count, int rate_hz)
{
	long arrival = seats_arrival(rate_hz);
	struct audio seats = audio_create(rate_hz, count, arrival + 1);

	for (int seat = 0; seat < count; seat++) {
		struct response response = responses[seat];
		long onset = onset_of(response), rest = response.frames - onset;
		long decay = decay_frames(response.samples + onset, rest, rate_hz);
		long kept = min_long(min_long(rest, decay * 3 / 2), (long)MAX_RESPONSE_S * rate_hz);
		long lead =
		        arrival - (seat ? direct_sound_lag(responses[0], response, rate_hz) : 0);

		if (lead + kept > seats.frames)
			audio_resize(&seats, lead + kept);
		samples_excerpt(seats.samples[seat], response.samples, response.frames,
		                onset - lead, lead + kept);
		fade_ends(seats.samples[seat], lead + kept, arrival / 4,
		          kept < rest ? kept / 3 : 0);
	}
	return seats;
}

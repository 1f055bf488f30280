/* An utterance is a run of frames over a low threshold that holds enough evidence in all. */
#include "echo/presence.h"

#include <string.h>

#include "core/numeric.h"

#define LOW_SCORE 0.06f
#define LEAST_EVIDENCE 2.f

/* In frames of 16 ms. */
#define LONGEST_GAP (long)6
#define LEAD_FRAMES (long)4
#define TRAIL_FRAMES (long)10
#define FADE_FRAMES 4

void smooth_both_ways(float *values, long count, float keep)
{
	for (long t = 1; t < count; t++)
		values[t] += keep * (values[t - 1] - values[t]);
	for (long t = count - 2; t >= 0; t--)
		values[t] += keep * (values[t + 1] - values[t]);
}

static void mark(float *near, long frames, long first, long last)
{
	for (long t = max_long(first - FADE_FRAMES, 0);
	     t <= min_long(last + FADE_FRAMES, frames - 1); t++) {
		long outside = max_long(max_long(first - t, t - last), 0);

		near[t] = fmaxf(near[t], 1 - (float)outside / (FADE_FRAMES + 1));
	}
}

void find_near_end(float *near, float *score, long frames, float caution)
{
	smooth_both_ways(score, frames, 0.3f);
	memset(near, 0, frames * sizeof *near);
	for (long first = 0, last; first < frames; first = last + 1) {
		float evidence = 0;

		last = first;
		if (score[first] <= caution * LOW_SCORE)
			continue;
		for (long t = first; t < frames && t <= last + LONGEST_GAP; t++) {
			if (score[t] > caution * LOW_SCORE) {
				evidence += score[t] - caution * LOW_SCORE;
				last = t;
			}
		}
		if (evidence > caution * LEAST_EVIDENCE)
			mark(near, frames, first - LEAD_FRAMES, last + TRAIL_FRAMES);
	}
}

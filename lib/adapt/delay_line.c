#include "adapt/delay_line.h"

#include <string.h>

/* Spare room, so that moving the history back costs little for each sample. */
#define MIN_SPARE 1024

struct delay_line delay_line_create(struct arena *arena, long history, long max_push)
{
	long capacity = history + max_push + history / 4 + MIN_SPARE;

	return (struct delay_line){arena_floats(arena, capacity + DELAY_LINE_SLACK), history,
	                           capacity, history};
}

float *delay_line_push(struct delay_line *line, const float *samples, long count)
{
	if (line->end + count > line->capacity) {
		memmove(line->samples, line->samples + line->end - line->history,
		        line->history * sizeof(float));
		line->end = line->history;
	}

	float *first = line->samples + line->end;

	if (samples)
		memcpy(first, samples, count * sizeof(float));
	else
		memset(first, 0, count * sizeof(float));
	line->end += count;
	return first;
}

#include "control/history.h"

#include <string.h>

#include "core/numeric.h"

/* Frames between slides of the past back to the start of its row, at the least. */
#define MIN_TRAVEL 512

static void point_at_block(struct history *history)
{
	for (int c = 0; c < history->channels; c++)
		history->now[c] = history->rows[c] + history->position;
}

struct history history_create(struct arena *arena, int channels, long past, long block)
{
	struct history history = {
	        .channels = channels,
	        .past = past,
	        .block = block,
	        .position = past,
	        .last_position = past + max_long(past / 2, MIN_TRAVEL),
	        .now = arena_alloc(arena, channels, sizeof(float *)),
	};

	history.rows = arena_rows(arena, channels, history.last_position + block);
	point_at_block(&history);
	return history;
}

void history_put(struct history *history, float *const *samples, long first, long count)
{
	for (int c = 0; c < history->channels; c++)
		memcpy(history->now[c], samples[c] + first, count * sizeof(float));
}

void history_get(const struct history *history, float *const *samples, long first, long count)
{
	for (int c = 0; c < history->channels; c++)
		memcpy(samples[c] + first, history->now[c], count * sizeof(float));
}

void history_advance(struct history *history, long count)
{
	long past = history->past;

	history->position += count;
	if (history->position > history->last_position) {
		for (int c = 0; c < history->channels; c++) {
			float *row = history->rows[c];

			memmove(row, row + history->position - past, past * sizeof(float));
			memset(row + past, 0, (history->position - past) * sizeof(float));
		}
		history->position = past;
	}
	point_at_block(history);
}

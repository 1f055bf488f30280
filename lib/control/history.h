/* The recent past of some signals, oldest first and contiguous, with room for the next block. */
#ifndef CONTROL_HISTORY_H
#define CONTROL_HISTORY_H

#include "core/memory.h"

struct history {
	int channels;
	long past, block;
	long position, last_position;
	float **rows;
	float **now; /* [channel][-past to block - 1]; the block starts as zeros */
};

struct history history_create(struct arena *arena, int channels, long past, long block);

/* Copies `count` frames of `samples`, from frame `first`, to the start of the block. */
void history_put(struct history *history, float *const *samples, long first, long count);

/* The reverse of history_put. */
void history_get(const struct history *history, float *const *samples, long first, long count);

/* Makes the first `count` frames of the block part of the past. */
void history_advance(struct history *history, long count);

#endif

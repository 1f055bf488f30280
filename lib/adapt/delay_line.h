/* The recent past of a signal, oldest first and in one piece, so that kernels can run along it. */
#ifndef ADAPT_DELAY_LINE_H
#define ADAPT_DELAY_LINE_H

#include "core/memory.h"

/* Kernels may read this many samples past the newest. They are finite, but mean nothing. */
#define DELAY_LINE_SLACK 128

struct delay_line {
	float *samples;
	long history, capacity, end;
};

/* Starts as silence. */
struct delay_line delay_line_create(struct arena *arena, long history, long max_push);

/*
 * Appends samples, or silence for NULL, and returns where the first of them now is. The `history`
 * samples before it can be read as well, until the next push.
 */
float *delay_line_push(struct delay_line *line, const float *samples, long count);

#endif

/*
 * Subband signals, stored as tiles: a few neighbouring bands through all frames. Bands are
 * independent, so a tile is a unit of work that stays in cache and fills a vector.
 */
#ifndef ECHO_TILES_H
#define ECHO_TILES_H

#include <string.h>

#include "dsp/filter_bank.h"

#define TILE_BANDS MAX_LANES

/* Far under any real power, and far over the smallest float. */
#define TINY_POWER 1e-24f

/* No echo is 80 dB over its reference. */
#define MOST_ECHO_GAIN 1e8f

/* One frame of a tile: a complex value, or a real one, for each band. */
struct cell {
	float re[TILE_BANDS], im[TILE_BANDS];
};

struct level {
	float band[TILE_BANDS];
};

struct tiles {
	long count, frames;
	struct cell *cells;
};

struct tiles tiles_create(struct arena *arena, long count, long frames);

static inline struct cell *tile_of(const struct tiles *tiles, long tile)
{
	return tiles->cells + tile * tiles->frames;
}

static inline void cell_copy_in(struct cell *cell, struct spectrum bins, long tile)
{
	memcpy(cell->re, bins.re + tile * TILE_BANDS, sizeof cell->re);
	memcpy(cell->im, bins.im + tile * TILE_BANDS, sizeof cell->im);
}

static inline void cell_copy_out(struct spectrum bins, long tile, const struct cell *cell)
{
	memcpy(bins.re + tile * TILE_BANDS, cell->re, sizeof cell->re);
	memcpy(bins.im + tile * TILE_BANDS, cell->im, sizeof cell->im);
}

void tiles_put(struct tiles *tiles, long frame, struct spectrum bins);

/* Fills `count` frames from `first`, out of count + BANK_SPAN_HOPS - 1 hops of samples. */
void tiles_analyse(struct tiles *tiles, struct filter_bank *bank, const float *samples, long first,
                   long count);

/* Adds those frames to that many samples. */
void tiles_synthesise(const struct tiles *tiles, struct filter_bank *bank, float *samples,
                      long first, long count);

#endif

#include "echo/bands.h"

#include "core/numeric.h"
#include "echo/tiles.h"

#define LONGEST_HOP_S 0.016

/* Above this, rooms ring for less time and little echo is there, so filters get shorter. */
#define FULL_TAIL_TOP_HZ 4000
#define TAIL_SLOPE 0.7

long echo_hop_frames(int rate_hz)
{
	long best = 0;

	/* A power of two times 1, 3 or 5. */
	for (long odd = 1; odd <= 5; odd += 2)
		for (long hop = odd * TILE_BANDS; (double)hop <= LONGEST_HOP_S * rate_hz; hop *= 2)
			best = max_long(best, hop);
	return best;
}

static double hops_per_s(const struct echo_config *config)
{
	return config->rate_hz / (double)echo_hop_frames(config->rate_hz);
}

static double tile_hz(const struct echo_config *config)
{
	return TILE_BANDS * hops_per_s(config) / 2;
}

long tiles_under(const struct echo_config *config, double hz)
{
	return (long)ceil(fmin(hz, config->rate_hz / 2.0) / tile_hz(config) - 1e-9);
}

long tail_frames(const struct echo_config *config, long tile)
{
	double share =
	        fmin(1, pow(FULL_TAIL_TOP_HZ / ((double)tile * tile_hz(config) + 1), TAIL_SLOPE));

	return max_long(lround(share * config->tail_s * hops_per_s(config)), 3);
}

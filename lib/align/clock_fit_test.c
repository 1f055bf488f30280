#include "align/clock_fit.h"

#include "core/numeric.h"
#include "core/random.h"
#include "core/testing.h"

#define COUNT 120
#define NOISE 0.02

static struct sighting *sight(double (*delay)(double time), unsigned seed)
{
	struct sighting *sightings = arena_alloc(&test_arena, COUNT, sizeof *sightings);
	struct random random = {seed};

	for (int i = 0; i < COUNT; i++)
		sightings[i] = (struct sighting){.time = i * MATCH_HOP,
		                                 .delay = delay(i * MATCH_HOP) +
		                                          NOISE * random_gaussian(&random),
		                                 .variance = square(NOISE)};
	return sightings;
}

static double worst_error(const struct sighting *sightings, double (*delay)(double time))
{
	double worst = 0;

	for (int i = 0; i < COUNT; i++)
		worst = fmax(worst, fabs(sightings[i].trend.delay - delay(sightings[i].time)));
	return worst;
}

static double steady(double time)
{
	return 80 + 0 * time;
}

static double drifting_with_a_jump(double time)
{
	return 80 - 300e-6 * time + (time > 50.5 * MATCH_HOP ? 0.25 : 0);
}

static double wandering(double time)
{
	return 80 + 2 * sin(time / 20000);
}

LOOP_TEST(steady_clocks_get_no_drift_despite_a_stray, 5)
{
	struct sighting *sightings = sight(steady, run);

	sightings[30].delay += 100;
	clock_fit(sightings, COUNT);
	ck_assert(sightings[30].stray && sightings[30].trend.drift == 0);
	ck_assert_double_lt(worst_error(sightings, steady), NOISE / 3);
}

LOOP_TEST(a_dropped_sample_shows_through_drift, 5)
{
	struct sighting *sightings = sight(drifting_with_a_jump, run);

	clock_fit(sightings, COUNT);
	for (int i = 0; i < COUNT; i++)
		ck_assert(sightings[i].jumped == (i == 51));
	ck_assert_double_eq_tol(sightings[0].trend.drift, -300e-6, 0.5e-6);
	ck_assert_double_lt(worst_error(sightings, drifting_with_a_jump), NOISE);
}

LOOP_TEST(a_wandering_drift_is_followed, 5)
{
	struct sighting *sightings = sight(wandering, run);

	clock_fit(sightings, COUNT);
	ck_assert_double_lt(worst_error(sightings, wandering), 2 * NOISE);
}

#include "control/paths.h"

#include "control/loop_kernels.h"
#include "core/numeric.h"
#include "core/vector.h"

struct paths paths_create(struct arena *arena, int inputs, int outputs, long taps)
{
	float **rows = arena_rows(arena, (size_t)inputs * outputs, round_up(taps, MAX_LANES));

	return (struct paths){inputs, outputs, taps, rows};
}

void paths_set(struct paths *paths, const struct audio *matrix)
{
	for (int path = 0; path < paths->inputs * paths->outputs; path++)
		for (long tap = 0; tap < paths->taps; tap++)
			paths->reversed[path][paths->taps - 1 - tap] =
			        tap < matrix->frames ? matrix->samples[path][tap] : 0;
}

struct audio paths_get(const struct paths *paths, int rate_hz)
{
	struct audio matrix = audio_create(rate_hz, paths->inputs * paths->outputs, paths->taps);

	for (int path = 0; path < matrix.channels; path++)
		for (long tap = 0; tap < paths->taps; tap++)
			matrix.samples[path][tap] = paths->reversed[path][paths->taps - 1 - tap];
	return matrix;
}

void paths_add_one(const struct paths *paths, int path, const float *in, float *out, float gain,
                   long count)
{
	loop_kernels()->add_correlation(out, count, in - (paths->taps - 1), paths->reversed[path],
	                                paths->taps, gain);
}

void paths_add(const struct paths *paths, float *const *in, float *const *out, float gain,
               long count)
{
	for (int i = 0; i < paths->inputs; i++)
		for (int j = 0; j < paths->outputs; j++)
			paths_add_one(paths, i * paths->outputs + j, in[i], out[j], gain, count);
}

void paths_filter_each(const struct paths *paths, float *const *references, int reference_count,
                       float *const *filtered, long count)
{
	int total = paths->inputs * paths->outputs;

	for (int r = 0; r < reference_count; r++)
		for (int path = 0; path < total; path++)
			paths_add_one(paths, path, references[r], filtered[r * total + path], 1,
			              count);
}

double paths_energy(const struct paths *paths)
{
	double energy = 0;

	for (int path = 0; path < paths->inputs * paths->outputs; path++)
		energy += vector_energy(paths->reversed[path], paths->taps);
	return energy;
}

/* The paper's appendix misprints both gains and the all-pass; these are the corrected forms. */
#include "adapt/kautz_basis.h"

#include <stdlib.h>

#include "core/memory.h"
#include "core/numeric.h"

struct kautz_pole kautz_random_pole(struct random *random)
{
	double radius = 0.95 * sqrt(random_uniform(random)), angle = M_PI * random_uniform(random);

	return (struct kautz_pole){radius * cos(angle), radius * sin(angle)};
}

struct kautz_section kautz_section_for(struct kautz_pole pole)
{
	double im_squared = square(pole.im), radius_squared = square(pole.re) + im_squared;
	double common = (1 - radius_squared) / 2;

	return (struct kautz_section){2 * pole.re,
	                              radius_squared,
	                              {sqrt(common * (square(1 + pole.re) + im_squared)),
	                               sqrt(common * (square(1 - pole.re) + im_squared))}};
}

double kautz_chain_step(const struct kautz_section *sections, struct kautz_state *states,
                        const double *weights, int pairs, double input)
{
	double sum = 0, outputs[2];

	for (long pair = 0; pair < pairs; pair++) {
		input = kautz_step(&sections[pair], &states[pair], input, outputs);
		sum += weights[2 * pair] * outputs[0] + weights[2 * pair + 1] * outputs[1];
	}
	return sum;
}

void kautz_basis_signals(const struct kautz_pole *poles, int pairs, const float *input, long frames,
                         float *const *outputs)
{
	double *passed = memory_alloc(frames, sizeof *passed);

	for (long n = 0; n < frames; n++)
		passed[n] = input[n];
	for (long pair = 0; pair < pairs; pair++) {
		struct kautz_section section = kautz_section_for(poles[pair]);
		struct kautz_state state = {0};
		double both[2];

		for (long n = 0; n < frames; n++) {
			passed[n] = kautz_step(&section, &state, passed[n], both);
			outputs[2 * pair][n] = (float)both[0];
			outputs[2 * pair + 1][n] = (float)both[1];
		}
	}
	free(passed);
}

void kautz_impulse_response(const struct kautz_model *model, float *taps, long count)
{
	struct kautz_section sections[KAUTZ_MAX_PAIRS];
	struct kautz_state states[KAUTZ_MAX_PAIRS] = {0};

	for (int pair = 0; pair < model->pairs; pair++)
		sections[pair] = kautz_section_for(model->poles[pair]);
	for (long n = 0; n < count; n++)
		taps[n] = (float)kautz_chain_step(sections, states, model->weights, model->pairs,
		                                  n == 0);
}

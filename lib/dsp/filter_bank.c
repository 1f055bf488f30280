/* Weighted overlap-add (Crochiere 1980) with Bellanger's (2001) prototype for an overlap of 4. */
#include "dsp/filter_bank.h"

#include "core/numeric.h"
#include "dsp/filter_bank_kernels.h"

static double prototype(double share)
{
	double c = cos(2 * M_PI * share);

	return 1 +
	       2 * (-0.97196 * c + M_SQRT1_2 * (2 * c * c - 1) - 0.235147 * c * (4 * c * c - 3));
}

struct filter_bank filter_bank_create(long hop)
{
	struct filter_bank bank = {.hop = hop, .fft = fft_create(2 * hop)};
	long span = BANK_SPAN_HOPS * hop;

	bank.window = arena_floats(&bank.arena, span);
	bank.folded = arena_floats(&bank.arena, 2 * hop);
	bank.bands = arena_spectrum(&bank.arena, hop + 1);
	/* The prototype's mean square is 4. */
	for (long n = 0; n < span; n++)
		bank.window[n] =
		        (float)(prototype((double)n / (double)span) / sqrt(4 * BANK_SPAN_HOPS));
	return bank;
}

void filter_bank_free(struct filter_bank *bank)
{
	fft_destroy(bank->fft);
	arena_free(&bank->arena);
}

void filter_bank_analyse(struct filter_bank *bank, const float *samples)
{
	filter_bank_kernels()->fold(bank->folded, samples, bank->window, 2 * bank->hop);
	fft_forward(bank->fft, bank->folded, bank->bands);
}

void filter_bank_synthesise(struct filter_bank *bank, float *samples)
{
	fft_inverse(bank->fft, bank->bands, bank->folded);
	filter_bank_kernels()->add_unfolded(samples, bank->folded, bank->window, 2 * bank->hop);
}

#include "echo/limiter.h"

#include "core/numeric.h"
#include "core/vector.h"

/* In one block the near end may cancel the echo by chance, so some excess is right. */
#define MOST_EXCESS 3
#define ENERGY_KEEP 0.7

void limiter_apply(struct limiter *limiter, const float *mic, float *out, long frames)
{
	double out_energy = vector_energy(out, frames);

	limiter->mic_energy = fmax(ENERGY_KEEP * limiter->mic_energy, vector_energy(mic, frames));

	double allowed = MOST_EXCESS * limiter->mic_energy;
	float cut = out_energy > allowed ? (float)(1 - sqrt(allowed / out_energy)) : 0;
	long ramp = limiter->cut > 0 || cut > 0 ? frames / 8 : 0;

	for (long n = 0; n < ramp; n++)
		out[n] *= 1 - (limiter->cut + (cut - limiter->cut) * (float)n / (float)ramp);
	if (cut > 0)
		vector_kernels()->scale(out + ramp, out + ramp, 1 - cut, frames - ramp);
	limiter->cut = cut;
}

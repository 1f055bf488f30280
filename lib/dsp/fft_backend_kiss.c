#include "dsp/fft_backend.h"

#include <kiss_fft.h>

#include "core/memory.h"

void *fft_backend_create(long points)
{
	return memory_require(kiss_fft_alloc((int)points, 0, NULL, NULL));
}

void fft_backend_run(void *opaque, const float *in, float *out)
{
	kiss_fft(opaque, (const kiss_fft_cpx *)in, (kiss_fft_cpx *)out);
}

void fft_backend_destroy(void *opaque)
{
	kiss_fft_free(opaque);
}

/* What the two suppressors share. */
#ifndef ECHO_RESIDUAL_SIMD_H
#define ECHO_RESIDUAL_SIMD_H

#include "echo/complex_simd.h"
#include "echo/residual_kernels.h"

SIMD_INLINE vfloat predicted(const struct residual_model *model, const struct residual_frame *frame,
                             int lane)
{
	vfloat echo = {0};

#pragma GCC unroll 8
	for (int c = 0; c < CUES; c++)
		echo += l_load(&model->share[c], lane) * l_load(&frame->cue[c], lane);
	return echo;
}

/*
 * The filter's own figures grow with the near end too, so their shares are held to what echo can
 * account for. No echo is 80 dB over its reference.
 */
SIMD_INLINE vfloat capped(enum cue cue, vfloat share)
{
	float most = cue == CUE_ECHO       ? 0.2f
	             : cue == CUE_DOUBT    ? 0.2f
	             : cue == CUE_OVERLOAD ? 10.f
	                                   : 1e8f;

	return v_min(share, v_splat(most));
}

/* The powers in a band at one moment. */
struct mixture {
	vfloat total, echo, background;
};

/*
 * A Wiener gain under near-end speech, and a deep one without it. Noise makes up for the
 * background that the gain takes, so that nothing pumps.
 */
SIMD_INLINE vcomplex suppressed(vcomplex residual, struct mixture power,
                                const struct gain_rule *rule, float near, float far, vcomplex noise)
{
	vfloat talking = v_max(1 - rule->overestimate * power.echo / (power.total + TINY_POWER),
	                       v_splat(rule->floor));
	vfloat alone =
	        v_min(talking,
	              power.background /
	                      (power.background + 15.0f * power.echo +
	                       far * v_min(300.f * power.echo,
	                                   v_max(power.total - 3 * power.background, v_splat(0)))));
	vfloat gain = alone + near * (talking - alone);
	/* Half of a random spectrum's power is lost in synthesis. */
	vfloat fill = v_sqrt(1.4f * (1 - 0.3f * near) * v_min(power.background, 2.f * power.total) *
	                     v_max(1 - gain * gain, v_splat(0)));

	return c_add(c_scale(residual, gain), c_scale(noise, fill));
}

#endif

/*
 * The causal Wiener controller is the least-squares fit of the disturbance from the references
 * filtered by the true secondary path. The coherence bound, -10 log10(1 - coherence) weighted by
 * the spectrum, is measured on what that controller leaves: windowing hides part of a long
 * response, and would otherwise put this bound below the causal one.
 */
#include "anc/bounds.h"

#include <stdlib.h>

#include "anc/running_fit.h"
#include "core/numeric.h"
#include "dsp/spectra.h"

#define RIDGE 1e-9
#define TOLERANCE 1e-5
#define MAX_ITERATIONS 2000
#define SEGMENT_LENGTHS 8

static int fit_controller(struct scene *scene, const struct anc_config *config,
                          struct audio *controller, struct error *error)
{
	struct arena arena = {0};
	const struct audio *secondary = config->secondary;
	int filters = config->references * config->speakers, microphones = scene->microphones;
	long latency = config->latency_frames, frames;
	struct audio late = audio_excerpt(secondary, -latency, secondary->frames + latency);
	struct paths paths = paths_create(&arena, config->speakers, microphones, late.frames);
	struct history reference =
	        history_create(&arena, config->references, late.frames, ANC_BLOCK);
	struct history filtered =
	        history_create(&arena, filters * microphones, config->taps, ANC_BLOCK);
	struct history target = history_create(&arena, microphones, 0, ANC_BLOCK);
	struct running_fit *fit = running_fit_create(
	        &arena, (struct fit_shape){filters, 1, microphones, config->taps});

	paths_set(&paths, &late);
	do {
		frames = scene_read(scene, error);
		for (long first = 0; first + ANC_BLOCK <= frames; first += ANC_BLOCK) {
			history_push(&reference, scene->reference, first, ANC_BLOCK);
			history_push(&target, scene->disturbance, first, ANC_BLOCK);
			history_push(&filtered, NULL, 0, ANC_BLOCK);
			paths_filter_each(&paths, reference.now, config->references, filtered.now,
			                  ANC_BLOCK);
			running_fit_add(fit, filtered.now, target.now, 1);
		}
	} while (frames == SCENE_FRAMES);
	running_fit_solve(fit, RIDGE, TOLERANCE, MAX_ITERATIONS);
	*controller = paths_get(running_fit_filters(fit), secondary->rate_hz);
	audio_free(&late);
	arena_free(&arena);
	return frames < 0 ? -1 : 0;
}

static int measure(struct scene *scene, struct anc *anc, int speakers, struct spectra *spectra,
                   struct gauge *gauge, struct error *error)
{
	struct arena arena = {0};
	float **control = arena_rows(&arena, speakers, SCENE_FRAMES);
	float **signals = arena_rows(&arena, scene->references + scene->microphones, SCENE_FRAMES);
	float **residual = signals + scene->references;
	long frames;

	do {
		frames = scene_read(scene, error);
		if (frames < 0 || anc_process(anc, scene->reference, scene->disturbance, control,
		                              residual, frames, error) < 0) {
			frames = -1;
			break;
		}
		copy_frames(signals, 0, scene->reference, 0, scene->references, frames);
		spectra_add(spectra, signals, frames);
		gauge_add(gauge, scene->disturbance, residual, frames);
	} while (frames == SCENE_FRAMES);
	gauge_finish(gauge);
	arena_free(&arena);
	return frames < 0 ? -1 : 0;
}

static int try_controller(struct scene *scene, const struct anc_config *ideal,
                          struct anc_bounds *bounds, struct error *error)
{
	long span = max_long(ideal->taps, ideal->secondary->frames + ideal->latency_frames);
	long segment = spectra_segment_for(SEGMENT_LENGTHS * span, scene->frames);

	if (scene_rewind(scene, error) < 0)
		return -1;

	/* Only identification can make this fail. */
	struct anc *anc = anc_create(ideal, error);
	struct spectra *spectra = spectra_create(scene->references, scene->microphones, segment);
	int status = measure(scene, anc, ideal->speakers, spectra, bounds->wiener, error);

	bounds->coherence_db =
	        reduction_db(gauge_powers(bounds->wiener, 1)) + spectra_coherence_bound_db(spectra);
	spectra_destroy(spectra);
	anc_destroy(anc);
	return status;
}

int anc_bounds(struct scene *scene, const struct anc_config *config, struct anc_bounds *bounds,
               struct error *error)
{
	struct audio controller = {0};
	struct anc_config ideal = {
	        .references = config->references,
	        .speakers = config->speakers,
	        .taps = config->taps,
	        .algorithm = ANC_FIXED,
	        .initial = &controller,
	        .secondary = config->secondary,
	        .latency_frames = config->latency_frames,
	};

	bounds->wiener = gauge_create(config->secondary->rate_hz, scene->microphones, true);

	bool failed = scene_rewind(scene, error) < 0 ||
	              fit_controller(scene, config, &controller, error) < 0 ||
	              try_controller(scene, &ideal, bounds, error) < 0;

	audio_free(&controller);
	return failed ? -1 : 0;
}

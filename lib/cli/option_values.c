#include "cli/options.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/limits.h"

int parse_real(const char *text, double min, double max, double *value, struct error *error)
{
	char *end;

	*value = strtod(text, &end);
	if (end == text || *end || !(*value >= min && *value <= max))
		return error_set(error, "'%s' is not a number from %.10g to %.10g", text, min, max);
	return 0;
}

int parse_integer(const char *text, long min, long max, long *value, struct error *error)
{
	char *end;

	errno = 0;
	*value = strtol(text, &end, 10);
	if (end == text || *end || errno || *value < min || *value > max)
		return error_set(error, "'%s' is not a whole number from %ld to %ld", text, min,
		                 max);
	return 0;
}

int parse_choice(const char *text, const char *const *choices, int *index, struct error *error)
{
	for (int i = 0; choices[i]; i++) {
		if (strcmp(text, choices[i]) == 0) {
			*index = i;
			return 0;
		}
	}
	error_set(error, "'%.100s' is not one of", text);
	for (int i = 0; choices[i]; i++) {
		size_t used = strlen(error->text);

		snprintf(error->text + used, sizeof error->text - used, "%s %s", i ? "," : "",
		         choices[i]);
	}
	return -1;
}

int parse_band(const char *text, void *target, struct error *error)
{
	const double top_hz = MAX_RATE_HZ / 2.0;
	struct band_hz *band = target;
	char *colon;

	band->low = strtod(text, &colon);
	if (colon == text || *colon != ':' ||
	    parse_real(colon + 1, 0, top_hz, &band->high, error) < 0 ||
	    !(band->low >= 0 && band->low < band->high))
		return error_set(error, "'%s' is not LO:HI in Hz, rising, from 0 to %g", text,
		                 top_hz);
	return 0;
}

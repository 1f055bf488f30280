/* The values of options, and the note that gives a matrix its shape. */
#include "fuzz.h"

#include <stdlib.h>
#include <string.h>

#include "cli/options.h"
#include "io/audio_pair.h"
#include "io/filter_file.h"

static void try_numbers(const char *text)
{
	struct error error;
	struct band_hz band;
	double real;
	long integer;

	if (parse_real(text, -1, 1e6, &real, &error) == 0)
		assert(real >= -1 && real <= 1e6);
	if (parse_integer(text, -1, 1000, &integer, &error) == 0)
		assert(integer >= -1 && integer <= 1000);
	if (parse_band(text, &band, &error) == 0)
		assert(band.low >= 0 && band.low < band.high && band.high <= MAX_RATE_HZ / 2.0);
}

static void try_formats(const char *text)
{
	struct error error;
	struct raw_format raw;
	struct channel_list list;
	struct matrix_shape shape = shape_note_parse(text, 6);
	int choice;

	assert((!shape.speakers && !shape.microphones) ||
	       (shape.speakers > 0 && (long)shape.speakers * shape.microphones == 6));
	if (parse_choice(text, container_names, &choice, &error) == 0)
		assert(strcmp(text, container_names[choice]) == 0);
	if (raw_format_parse(text, &raw, &error) == 0)
		assert(raw.rate_hz >= MIN_RATE_HZ && raw.rate_hz <= MAX_RATE_HZ &&
		       raw.channels >= 1 && raw.channels <= MAX_CHANNELS);
	if (channel_list_parse(text, &list, &error) == 0)
		for (int i = 0; i < list.count; i++)
			assert(list.index[i] >= 0 && list.index[i] < MAX_CHANNELS);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *text = strndup((const char *)data, size);

	assert(text);
	try_numbers(text);
	try_formats(text);
	free(text);
	return 0;
}

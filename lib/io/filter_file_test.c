#include "io/filter_file.h"

#include "core/numeric.h"
#include "io/testing.h"

static int read_text(const char *text, struct audio *filter, struct error *error)
{
	struct matrix_shape shape;

	return filter_file_read(test_pipe(text, (long)strlen(text)), NULL, filter, &shape, error);
}

TEST(text_has_a_channel_a_column_and_no_rate)
{
	struct audio filter;
	struct error error;

	ck_assert_int_eq(read_text("left right\n1 2\n3 4\n5 6\n", &filter, &error), 0);
	ck_assert(filter.rate_hz == 0 && filter.channels == 2 && filter.frames == 3);
	ck_assert(filter.samples[1][0] == 2 && filter.samples[0][2] == 5);
	audio_free(&filter);
}

static const char *const refusals[][2] = {
        {"0 .5\n1 .2\n2 0\n3 .1\n4 0\n", "counts time or rows"},
        {"0.5 0.25 0.125\n", "3 taps or 3 channels"},
        {"1\n1e30\n", "line 2"},
};

LOOP_TEST(text_that_would_be_misread_is_refused, COUNT_OF(refusals))
{
	struct audio filter;
	struct error error;

	ck_assert_int_eq(read_text(refusals[run][0], &filter, &error), -1);
	ck_assert_contains(error.text, refusals[run][1]);
}

TEST(a_shape_note_holds_only_for_its_channels)
{
	char note[SHAPE_NOTE_BYTES];
	struct matrix_shape shape =
	        shape_note_parse(shape_note_format(note, (struct matrix_shape){2, 3}), 6);

	ck_assert(shape.speakers == 2 && shape.microphones == 3);
	ck_assert_int_eq(shape_note_parse(note, 2).speakers, 0);
	ck_assert_int_eq(shape_note_parse("Processed by SoX", 6).speakers, 0);
}

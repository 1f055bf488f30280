#include "core/tape.h"

#include "core/random.h"
#include "core/testing.h"

TEST(a_tape_keeps_what_it_is_told_to_in_bounded_room)
{
	struct tape tape = tape_create(2, 16);
	struct random random = {1};
	float spare[40];

	for (int step = 0; step < 2000; step++) {
		long first = tape.end, frames = (long)(50 * random_uniform(&random));
		float *const *rows = tape_extend(&tape, frames);

		for (long n = 0; n < frames; n++)
			rows[1][n] = (float)(first + n + 1);

		long from = tape.end - 30;
		const float *view = tape_view(&tape, 1, from, 40, spare);

		for (long n = 0; n < 40; n++)
			ck_assert(view[n] == (from + n >= 0 && n < 30 ? (float)(from + n + 1) : 0));
		tape.keep_from = from;
	}
	ck_assert_int_le(tape.capacity, 120);
	tape_free(&tape);
}

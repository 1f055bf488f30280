#include "io/byte_input.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "io/testing.h"

TEST(one_writer_may_fill_two_fifos_in_the_other_order)
{
	const long count = 500000;
	const float *data = test_noise(count / 4, 1, 1);
	const char *const names[] = {"first", "second"};
	const unsigned char *bytes;
	struct error error;

	test_enter_folder();
	ck_assert(mkfifo(names[0], 0600) == 0 && mkfifo(names[1], 0600) == 0);
	if (fork() == 0) {
		for (int i = 1; i >= 0; i--)
			if (write(open(names[i], O_WRONLY), data, count) != count)
				break;
		_exit(0);
	}
	byte_input_announce(names[0]);
	byte_input_announce(names[1]);
	for (int i = 0; i < 2; i++) {
		struct byte_input *input = byte_input_open(names[i], &error);

		ck_assert_int_eq(byte_input_peek(input, count + 1, &bytes, &error), count);
		ck_assert(memcmp(bytes, (const void *)data, count) == 0);
		byte_input_close(input);
	}
}

TEST(a_spooled_pipe_keeps_what_was_peeked_and_can_seek)
{
	const unsigned char *bytes;
	struct error error;
	struct byte_input *input = byte_input_open(test_pipe("0123456789", 10), &error);

	ck_assert_int_ge(byte_input_peek(input, 4, &bytes, &error), 4);
	ck_assert_int_eq(byte_input_spool(input, &error), 0);
	ck_assert_int_eq(input->size, 10);
	ck_assert_int_eq(byte_input_seek(input, 3, &error), 0);
	ck_assert_int_eq(byte_input_peek(input, 100, &bytes, &error), 7);
	ck_assert_mem_eq(bytes, "3456789", 7);
	byte_input_close(input);
}

TEST(failures_name_the_input)
{
	const unsigned char *bytes;
	struct error error;

	test_enter_folder();
	ck_assert_ptr_null(byte_input_open("absent", &error));
	ck_assert_str_eq(error.text, "absent: No such file or directory");

	struct byte_input *folder = byte_input_open(".", &error);

	ck_assert_int_lt(byte_input_peek(folder, 1, &bytes, &error), 0);
	ck_assert_str_eq(error.text, ".: Is a directory");
	byte_input_close(folder);
}

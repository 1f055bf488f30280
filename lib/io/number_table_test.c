#include "io/number_table.h"

#include <stdio.h>

#include "core/numeric.h"
#include "core/random.h"
#include "io/testing.h"

static int parse(const char *text, int min_columns, struct number_table *table, struct error *error)
{
	return number_table_parse((const unsigned char *)text, (long)strlen(text), "f", min_columns,
	                          table, error);
}

static void assert_is_the_table(struct number_table *table)
{
	static const double want[] = {20, -1.5, 1000.5, 0.25};

	ck_assert_int_eq(table->rows, 2);
	ck_assert_int_eq(table->columns, 2);
	ck_assert_mem_eq(table->values, want, sizeof want);
	number_table_free(table);
}

static const char *const same_tables[] = {
        "20 -1.5\n1000.5 0.25\n",
        "20\t-1.5\r\n1000.5\t.25",
        "20,-1.5\r1000.5,+2.5e-1\r",
        "20, -1.5,\n1000.5, 0.25,\n",
        "20;-1,5\n1000,5;0,25\n",
        "20\t-1,5\n1000,5\t0,25\n",
        "20 -1,5\n1000,5 0,25\n",
        "\"20\",\"-1.5\"\n\"1000.5\",\"0.25\"\n",
        "\"20\",\"-1,5\"\n\"1000,5\",\"0,25\"\n",
        "20,\"-1,5\"\n\"1000,5\",\"0,25\"\n",
        "\ufeff20\u00a0\u22121.5\n1000.5 0.25\n",
        "\"Sens Factor =-.86dB, SERNO: 70\"\n90 degree calibration\n\n20 -1.5\n1000.5 0.25\n",
        "*1000Hz\t-36.0\n20\t-1.5 # low\n; a note\n\t\n1000.5\t0.25\nEnd of data\n",
        "frequency,raw\n,\n20,-1.5\n,\n1000.5,0.25\n",
};

LOOP_TEST(every_dialect_gives_the_same_table, COUNT_OF(same_tables))
{
	struct number_table table;
	struct error error;

	ck_assert_msg(parse(same_tables[run], 1, &table, &error) == 0, "%s", error.text);
	assert_is_the_table(&table);
}

LOOP_TEST(utf16_is_read_in_either_byte_order, 2)
{
	const char *text = same_tables[4];
	unsigned char bytes[128] = {run ? 0xfe : 0xff, run ? 0xff : 0xfe};
	long count = 2 + 2 * (long)strlen(text);
	struct number_table table;
	struct error error;

	for (long i = 0; text[i]; i++)
		bytes[2 + 2 * i + run] = text[i];
	ck_assert(bytes_are_text(bytes, count));
	ck_assert_int_eq(number_table_parse(bytes, count, "f", 2, &table, &error), 0);
	assert_is_the_table(&table);
}

static const char *const refusals[][2] = {
        {"", "no rows"},
        {"Hz dB\n", "no rows"},
        {"0,5\n1,25\n", "line 1: the comma in '0,5' may part columns or mark decimals"},
        {"1 2\n3\n", "line 2: '3' has 1 column, not 2"},
        {"1\nnan\n2\n", "line 2"},
        {"1\n1e999\n", "line 2"},
        {"1\n#DIV/0!\n2\n", "line 2"},
        {"1\noops\n2\n", "line 2: 'oops' stands between"},
        {"10,n/a\n20,1.5\n", "line 1: '10,n/a' is not all numbers"},
        {"500\t1\n1,000.5\t2\n", "line 2"},
};

LOOP_TEST(a_refusal_names_the_line_and_the_cause, COUNT_OF(refusals))
{
	struct number_table table;
	struct error error;

	ck_assert_int_eq(parse(refusals[run][0], 1, &table, &error), -1);
	ck_assert_contains(error.text, refusals[run][1]);
}

TEST(other_rows_or_the_columns_needed_settle_a_comma)
{
	static const struct {
		const char *text;
		int min_columns, columns;
	} cases[] = {{"0,5\n1,25\n", 2, 2},
	             {"0,5\n1\n", 1, 1},
	             {"0,5\n0,05\n", 1, 1},
	             {"0,5\n1,-2\n", 1, 2}};
	struct number_table table;
	struct error error;

	for (int i = 0; i < COUNT_OF(cases); i++) {
		ck_assert_int_eq(parse(cases[i].text, cases[i].min_columns, &table, &error), 0);
		ck_assert_int_eq(table.columns, cases[i].columns);
		ck_assert_double_eq(table.values[0], table.columns == 1 ? 0.5 : 0);
		number_table_free(&table);
	}
}

TEST(printed_numbers_come_back_exactly)
{
	struct random random = {1};
	double want[300];
	char *text = arena_alloc(&test_arena, COUNT_OF(want), 32), *end = text;
	struct number_table table;
	struct error error;

	for (int i = 0; i < COUNT_OF(want); i++) {
		want[i] = random_gaussian(&random) * pow(10, 5 * random_gaussian(&random));
		end += snprintf(end, 32, "%.17g%c", want[i], i % 3 == 2 ? '\n' : ',');
	}
	ck_assert_int_eq(parse(text, 1, &table, &error), 0);
	ck_assert_int_eq(table.rows, COUNT_OF(want) / 3);
	ck_assert_mem_eq(table.values, want, sizeof want);
	number_table_free(&table);
}

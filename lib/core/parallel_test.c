#include "core/parallel.h"

#include "core/testing.h"

struct tally {
	int runs[100], by_worker[3];
};

static void count_job(void *context, long index, int worker)
{
	struct tally *tally = context;

	tally->runs[index]++;
	tally->by_worker[worker]++;
}

TEST(each_job_runs_once)
{
	struct tally tally = {0};

	parallel_for(3, 100, count_job, &tally);
	parallel_for(3, 0, count_job, &tally);
	for (int i = 0; i < 100; i++)
		ck_assert_int_eq(tally.runs[i], 1);
	ck_assert_int_eq(tally.by_worker[0] + tally.by_worker[1] + tally.by_worker[2], 100);
}

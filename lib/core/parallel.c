#include "core/parallel.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

#include "core/cpu.h"
#include "core/numeric.h"

struct batch {
	void (*job)(void *context, long index, int worker);
	void *context;
	long count;
	atomic_long next_index;
	atomic_int next_worker;
};

int parallel_cores(void)
{
	cpu_set_t allowed;

	CPU_ZERO(&allowed);
	sched_getaffinity(0, sizeof allowed, &allowed);
	return (int)clamp_long(CPU_COUNT(&allowed), 1, MAX_THREADS);
}

static void *work(void *shared)
{
	struct batch *batch = shared;
	int worker = batch->next_worker++;

	cpu_flush_denormals();
	for (long index; (index = batch->next_index++) < batch->count;)
		batch->job(batch->context, index, worker);
	return NULL;
}

void parallel_for(int threads, long count, void (*job)(void *context, long index, int worker),
                  void *context)
{
	struct batch batch = {.job = job, .context = context, .count = count};
	pthread_t others[MAX_THREADS];
	int started = 0;

	while (started + 1 < min_long(threads, count) &&
	       pthread_create(&others[started], NULL, work, &batch) == 0)
		started++;
	work(&batch);
	while (started > 0)
		pthread_join(others[--started], NULL);
}

/*
 * Batches follow each other within microseconds, sooner than a thread starts or wakes. So workers
 * stay, and yield for a moment before they sleep. Spinning instead, as OpenMP does, halves the
 * throughput of several processes that share the cores.
 */
#include "core/parallel.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

#include "core/cpu.h"
#include "core/numeric.h"

#define YIELDS_BEFORE_SLEEP 1000

static struct {
	pthread_mutex_t mutex;
	pthread_cond_t changed;
	int workers; /* besides the caller */
	atomic_long
	        turns[MAX_THREADS]; /* by worker: odd from when it is given a batch until done */

	void (*job)(void *context, long index, int worker);
	void *context;
	long count;
	atomic_long next_index;
} pool = {.mutex = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER};

int parallel_cores(void)
{
	cpu_set_t allowed;

	CPU_ZERO(&allowed);
	sched_getaffinity(0, sizeof allowed, &allowed);
	return (int)clamp_long(CPU_COUNT(&allowed), 1, MAX_THREADS);
}

static void await_parity(const atomic_long *turn, long parity)
{
	for (int i = 0; i < YIELDS_BEFORE_SLEEP && *turn % 2 != parity; i++)
		sched_yield();
	pthread_mutex_lock(&pool.mutex);
	while (*turn % 2 != parity)
		pthread_cond_wait(&pool.changed, &pool.mutex);
	pthread_mutex_unlock(&pool.mutex);
}

static void pass_turns(int first_worker, int last_worker)
{
	pthread_mutex_lock(&pool.mutex);
	for (int worker = first_worker; worker <= last_worker; worker++)
		pool.turns[worker]++;
	pthread_cond_broadcast(&pool.changed);
	pthread_mutex_unlock(&pool.mutex);
}

static void run_jobs(int worker)
{
	cpu_flush_denormals();
	for (long index; (index = pool.next_index++) < pool.count;)
		pool.job(pool.context, index, worker);
}

static void *serve(void *turn)
{
	int worker = (int)((atomic_long *)turn - pool.turns);

	for (;;) {
		await_parity(turn, 1);
		run_jobs(worker);
		pass_turns(worker, worker);
	}
	return NULL;
}

void parallel_for(int threads, long count, void (*job)(void *context, long index, int worker),
                  void *context)
{
	int others = (int)min_long(threads, count) - 1;
	pthread_t thread;

	while (pool.workers < others &&
	       pthread_create(&thread, NULL, serve, &pool.turns[pool.workers + 1]) == 0)
		pool.workers++;
	others = (int)min_long(others, pool.workers);
	pool.job = job;
	pool.context = context;
	pool.count = count;
	pool.next_index = 0;
	pass_turns(1, others);
	run_jobs(0);
	for (int worker = 1; worker <= others; worker++)
		await_parity(&pool.turns[worker], 0);
}

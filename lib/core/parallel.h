/* Independent jobs, spread over threads. */
#ifndef CORE_PARALLEL_H
#define CORE_PARALLEL_H

#define MAX_THREADS 64

/* The processors that this process may use, up to MAX_THREADS. */
int parallel_cores(void);

/*
 * Calls job(context, index, worker) for each index below count, and returns when all are done.
 * `worker` is below `threads`, and no two jobs run with the same one at once.
 * Only one thread may call this, and no job may.
 */
void parallel_for(int threads, long count, void (*job)(void *context, long index, int worker),
                  void *context);

#endif

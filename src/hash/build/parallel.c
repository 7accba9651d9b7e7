/*-------------------------------------------------------------------------
 *
 * parallel.c
 *	  Sharing a build's table scan with parallel workers.
 *
 * Workers hash their share of the rows and send the entries to the leader,
 * which scans too, and alone sorts and writes.  So the memory limit needs no
 * dividing.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/parallel.h"
#include "access/table.h"
#include "access/xact.h"
#include "base/activity.h"
#include "catalog/index.h"
#include "compat/compat.h"
#include "executor/instrument.h"
#include "hash/build/collect.h"
#include "hash/build/parallel.h"
#include "storage/proc.h"
#include "utils/snapmgr.h"

#define QUEUE_SIZE		(1024 * 1024)

/* The parts of the shared memory segment. */
typedef enum FhSharedKey
{
	FH_KEY_SHARED = 1,
	FH_KEY_SCAN,
	FH_KEY_QUEUES
} FhSharedKey;

typedef struct FhWorkerResult
{
	double		heap_tuples;
	bool		broken_hot_chain;
	BufferUsage buffers;
	WalUsage	wal;
} FhWorkerResult;

typedef struct FhShared
{
	Oid			heap;
	Oid			index;
	bool		concurrent;
	FhHashing	hashing;
	FhWorkerResult results[FLEXIBLE_ARRAY_MEMBER];
} FhShared;

typedef struct FhLeader
{
	ParallelContext *context;
	FhSpool    *spool;
	shm_mq_handle **queues;
} FhLeader;

PGDLLEXPORT void fasthash_build_worker(dsm_segment *segment, shm_toc *toc);

/* Return the queue on which a worker sends its entries. */
static shm_mq *
queue_of(shm_toc *toc, int worker)
{
	return (shm_mq *) ((char *) shm_toc_lookup(toc, FH_KEY_QUEUES, false) +
					   (Size) worker * QUEUE_SIZE);
}

/*
 * A worker's FhEntrySink: send entries to the leader.  Failure is ignored, as
 * a leader that has detached is about to terminate us.
 */
static void
send_entries(void *queue, const FhEntry *entries, int count)
{
	(void) shm_mq_send(queue, count * sizeof(FhEntry), entries, false, false);
}

/* A parallel worker's entry point: scan part of the table, and send the entries. */
void
fasthash_build_worker(dsm_segment *segment, shm_toc *toc)
{
	FhShared   *shared = shm_toc_lookup(toc, FH_KEY_SHARED, false);
	FhWorkerResult *result = &shared->results[ParallelWorkerNumber];
	shm_mq	   *queue = queue_of(toc, ParallelWorkerNumber);
	shm_mq_handle *handle;
	Relation	heap = table_open(shared->heap, AccessShareLock);
	Relation	index = index_open(shared->index, AccessShareLock);
	IndexInfo  *info = BuildIndexInfo(index);

	shm_mq_set_sender(queue, MyProc);
	handle = shm_mq_attach(queue, segment, NULL);
	info->ii_Concurrent = shared->concurrent;

	InstrStartParallelQuery();
	result->heap_tuples =
		fh_scan_table(heap, index, info, shared->hashing,
					  table_beginscan_parallel(heap, shm_toc_lookup(toc, FH_KEY_SCAN, false), SO_NONE),
					  send_entries, handle);
	result->broken_hot_chain = info->ii_BrokenHotChain;
	InstrEndParallelQuery(&result->buffers, &result->wal);

	shm_mq_detach(handle);
	index_close(index, AccessShareLock);
	table_close(heap, AccessShareLock);
}

/* Spool the entries that the workers have sent.  Unless nowait, wait for all of them. */
static void
receive_entries(FhLeader *leader, bool nowait)
{
	for (int i = 0; i < leader->context->nworkers_launched; i++)
	{
		Size		size;
		void	   *entries;

		while (shm_mq_receive(leader->queues[i], &size, &entries, nowait) == SHM_MQ_SUCCESS)
			fh_spool_add(leader->spool, entries, size / sizeof(FhEntry));
	}
}

/* The leader's FhEntrySink: spool its own entries, and empty the workers' queues. */
static void
spool_own_entries(void *arg, const FhEntry *entries, int count)
{
	FhLeader   *leader = arg;

	fh_spool_add(leader->spool, entries, count);
	receive_entries(leader, true);
}

/* Allocate part of the shared memory segment, and enter it under key. */
static void *
add_shared_part(shm_toc *toc, FhSharedKey key, Size size)
{
	void	   *part = shm_toc_allocate(toc, size);

	shm_toc_insert(toc, key, part);
	return part;
}

/* Set up the shared memory, and start as many workers as can be had. */
static void
launch_workers(FhLeader *leader, Relation heap, Relation index, IndexInfo *info,
			   FhHashing hashing, Snapshot snapshot)
{
	ParallelContext *context = leader->context;
	Size		shared_size = offsetof(FhShared, results) +
	context->nworkers * sizeof(FhWorkerResult);
	Size		scan_size = table_parallelscan_estimate(heap, snapshot);
	FhShared   *shared;

	shm_toc_estimate_chunk(&context->estimator, shared_size);
	shm_toc_estimate_chunk(&context->estimator, scan_size);
	shm_toc_estimate_chunk(&context->estimator, (Size) context->nworkers * QUEUE_SIZE);
	shm_toc_estimate_keys(&context->estimator, FH_KEY_QUEUES);

	/* Where no segment can be had, this uses private memory and no workers. */
	InitializeParallelDSM(context);

	shared = add_shared_part(context->toc, FH_KEY_SHARED, shared_size);
	shared->heap = RelationGetRelid(heap);
	shared->index = RelationGetRelid(index);
	shared->concurrent = info->ii_Concurrent;
	shared->hashing = hashing;
	table_parallelscan_initialize(heap, add_shared_part(context->toc, FH_KEY_SCAN, scan_size),
								  snapshot);

	add_shared_part(context->toc, FH_KEY_QUEUES, (Size) context->nworkers * QUEUE_SIZE);
	leader->queues = palloc(context->nworkers * sizeof(shm_mq_handle *));
	for (int i = 0; i < context->nworkers; i++)
	{
		shm_mq	   *queue = shm_mq_create(queue_of(context->toc, i), QUEUE_SIZE);

		shm_mq_set_receiver(queue, MyProc);
		leader->queues[i] = shm_mq_attach(queue, context->seg, NULL);
	}

	LaunchParallelWorkers(context);
	for (int i = 0; i < context->nworkers_launched; i++)
		shm_mq_set_handle(leader->queues[i], context->worker[i].bgwhandle);
	fx_count(FX_BUILD_WORKERS, context->nworkers_launched);
}

/* As fh_scan_table() into a spool, with the workers that info asks for. */
double
fh_scan_table_in_parallel(Relation heap, Relation index, IndexInfo *info,
						  FhHashing hashing, FhSpool *spool)
{
	FhLeader	leader = {.spool = spool};
	Snapshot	snapshot = SnapshotAny;
	FhShared   *shared;
	shm_toc    *toc;
	double		heap_tuples;

	if (info->ii_Concurrent)
		snapshot = RegisterSnapshot(GetTransactionSnapshot());

	EnterParallelMode();
	leader.context = CreateParallelContext("fasthash", "fasthash_build_worker",
										   info->ii_ParallelWorkers);
	launch_workers(&leader, heap, index, info, hashing, snapshot);
	toc = leader.context->toc;

	heap_tuples =
		fh_scan_table(heap, index, info, hashing,
					  table_beginscan_parallel(heap, shm_toc_lookup(toc, FH_KEY_SCAN, false), SO_NONE),
					  spool_own_entries, &leader);
	receive_entries(&leader, false);

	/* This raises the error of any worker that did not finish. */
	WaitForParallelWorkersToFinish(leader.context);

	shared = shm_toc_lookup(toc, FH_KEY_SHARED, false);
	for (int i = 0; i < leader.context->nworkers_launched; i++)
	{
		heap_tuples += shared->results[i].heap_tuples;
		info->ii_BrokenHotChain |= shared->results[i].broken_hot_chain;
		InstrAccumParallelQuery(&shared->results[i].buffers, &shared->results[i].wal);
	}

	DestroyParallelContext(leader.context);
	ExitParallelMode();
	if (info->ii_Concurrent)
		UnregisterSnapshot(snapshot);

	return heap_tuples;
}

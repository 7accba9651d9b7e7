/*-------------------------------------------------------------------------
 *
 * announce.c
 *	  Telling the kernel which pages we are about to read, while reads are slow.
 *
 * An announcement costs a system call, and often a descent to find the page.  That is
 * wasted on a page that the kernel has in its cache, and only the time that a read takes
 * tells.  An announced page is quick to read in any case, so now and then we read one
 * at once in place of announcing it, and time that.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/tableam.h"
#include "base/activity.h"
#include "base/announce.h"
#include "base/locks.h"
#include "utils/rel.h"
#include "utils/spccache.h"

/* In microseconds.  A copy from the kernel's cache takes about 5, and a fast SSD 50. */
#define SLOW_FROM			30
#define FAST_BELOW			20

/* One read counts for no more than this, as we may merely have lost the processor. */
#define LONGEST_SAMPLE		160

/* The share of the mean that is the newest sample's. */
#define SAMPLE_WEIGHT		0.125

/* Reads between samples: when the last one has confirmed what we believe, and when not. */
#define LONG_INTERVAL		256
#define SHORT_INTERVAL		4

/* Pages in a row that may be in shared buffers before we stop: looking for a sample, and announcing. */
#define HITS_WHILE_FAST		16
#define HITS_WHILE_SLOW		256

/* effective_io_concurrency was 1 by default before PostgreSQL 18. */
#define MIN_DISTANCE		16

int			fx_debug_read_delay = 0;
int64		fx_announce_from = SHORT_INTERVAL;
uint64		fx_table_visits = 0;

static bool slow = false;
static double mean_time = 0;
static int	interval = SHORT_INTERVAL;	/* reads from one sample to the next */
static int	announced = 0;		/* since the last sample */
static int	hits = 0;			/* in a row */

/* Return how many reads of a relation to keep in flight, which is 0 if it is not to be announced. */
int
fx_announce_distance(Relation rel)
{
	int			concurrency = RelationUsesLocalBuffers(rel) ? 0 :
	get_tablespace_io_concurrency(rel->rd_rel->reltablespace);

	if (concurrency > 0)
		return Min(Max(concurrency, MIN_DISTANCE), FX_MAX_ANNOUNCED);
	fx_postpone_timing();
	return 0;
}

/* For a caller that should announce, but has no page to.  Spare it the question for a while. */
void
fx_postpone_timing(void)
{
	if (!slow)
		fx_announce_from = pgBufferUsage.shared_blks_read + Max(interval, SHORT_INTERVAL);
}

static void
note_hit(void)
{
	if (++hits < (slow ? HITS_WHILE_SLOW : HITS_WHILE_FAST))
		return;
	if (slow)
		interval = SHORT_INTERVAL;
	hits = 0;
	slow = false;
	fx_postpone_timing();
}

static void
note_read_time(double microseconds)
{
	bool		slow_sample = microseconds >= SLOW_FROM;

	fx_count(FX_READS_TIMED, 1);
	fx_count(FX_SLOW_READS, slow_sample);
	mean_time += (Min(Max(microseconds, 0), LONGEST_SAMPLE) - mean_time) * SAMPLE_WEIGHT;
	slow = mean_time >= (slow ? FAST_BELOW : SLOW_FROM);

	if (slow)
		interval = slow_sample ? LONG_INTERVAL : SHORT_INTERVAL;
	else
		interval = slow_sample ? 0 : Min(2 * interval + SHORT_INTERVAL, LONG_INTERVAL);
	announced = hits = 0;
	fx_announce_from = slow ? 0 : pgBufferUsage.shared_blks_read + interval;
}

static void
take_sample(Relation rel, BlockNumber block)
{
	int64		reads = pgBufferUsage.shared_blks_read;
	instr_time	start;
	instr_time	elapsed;

	INSTR_TIME_SET_CURRENT(start);
	ReleaseBuffer(ReadBuffer(rel, block));
	INSTR_TIME_SET_CURRENT(elapsed);
	INSTR_TIME_SUBTRACT(elapsed, start);

	if (pgBufferUsage.shared_blks_read == reads)
		note_hit();
	else
		note_read_time((double) INSTR_TIME_GET_MICROSEC(elapsed) + fx_debug_read_delay);
}

/*
 * Say that a block, which must exist, is going to be read.  Returns whether that
 * has started a read, which is still in flight.  No page may be locked.
 */
bool
fx_announce(Relation rel, BlockNumber block)
{
	fx_assert_no_page_locked();
	if (!fx_should_announce())
		return false;

	if (!slow || announced >= interval)
	{
		take_sample(rel, block);
		return false;
	}
	if (BufferIsValid(PrefetchBuffer(rel, MAIN_FORKNUM, block).recent_buffer))
	{
		note_hit();
		return false;
	}

	hits = 0;
	announced++;
	fx_count(rel->rd_index ? FX_PREFETCHES : FX_TABLE_PREFETCHES, 1);
	return true;
}

/*
 * Announce the lowest pages, up to limit, that some rows lie on.  Returns how many
 * reads that has started.  No page may be locked.
 *
 * The rows must have been in an index while we have had our lock on the table.
 * VACUUM then cannot have truncated their pages away.
 */
int
fx_announce_rows(Relation heap, const ItemPointerData *tids, int count, int limit)
{
	int64		last = -1;
	int			started = 0;

	if (count == 0 || heap->rd_tableam != GetHeapamTableAmRoutine() || fx_announce_distance(heap) == 0)
		return 0;

	for (int done = 0; done < limit; done++)
	{
		BlockNumber lowest = InvalidBlockNumber;

		for (int i = 0; i < count; i++)
		{
			BlockNumber block = ItemPointerGetBlockNumberNoCheck(&tids[i]);

			if (block > last && block < lowest)
				lowest = block;
		}
		if (lowest == InvalidBlockNumber)
			break;
		started += fx_announce(heap, lowest);
		last = lowest;
	}
	return started;
}

/*-------------------------------------------------------------------------
 *
 * probe.h
 *	  The hashes that a scan has to look up.
 *
 *-------------------------------------------------------------------------
 */
#ifndef FH_PROBE_H
#define FH_PROBE_H

#include "hash/index.h"

/*
 * Distinct hashes in ascending order, which is also the order of their
 * buckets.  A scan that cannot name its hashes takes all that the index has,
 * a bucket at a time.
 */
typedef struct FhProbes
{
	IndexScanDesc desc;
	uint32	   *hashes;
	int			count;
	int			current;

	bool		everything;
	uint32		low;			/* then, hashes has all from here ... */
	uint32		high;			/* ... to here */

	int			prefetched;		/* hashes before this have been prefetched */
	int			ahead;			/* buckets prefetched and not yet reached */
	int64		reads;			/* blocks read, at the last step */

	uint32		single;			/* what hashes usually points to */
	FmgrInfo   *cross_type;		/* by scan key; looked up at first need */
	MemoryContext context;		/* lasts for the scan */
	MemoryContext scratch;		/* lasts until the next hashes are listed */
} FhProbes;

extern void fh_probes_init(FhProbes *probes, IndexScanDesc desc);
extern void fh_probes_compute(FhProbes *probes, FhIndex *index);
extern bool fh_probes_step(FhProbes *probes, FhIndex *index, bool forward,
						   bool restart);
extern void fh_probes_release(FhProbes *probes);

#endif							/* FH_PROBE_H */

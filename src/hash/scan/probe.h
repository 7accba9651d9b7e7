/*-------------------------------------------------------------------------
 *
 * probe.h
 *	  The hashes that a scan has to look up.
 *
 *-------------------------------------------------------------------------
 */
#ifndef FH_PROBE_H
#define FH_PROBE_H

#include "hash/scan/ahead.h"
#include "hash/scan/keyset.h"
#include "hash/storage/index.h"

/* The hashes that one column contributes to a product. */
typedef struct FhFactor
{
	const uint32 *hashes;
	int			count;
	int			key;			/* the scan key that they come from */
	uint32		single;			/* what hashes points to, but for an array */
} FhFactor;

/*
 * Distinct hashes in ascending order, which is also the order of their
 * buckets.  A scan that cannot name its hashes takes all that the index has,
 * a bucket at a time.
 *
 * Arrays call for each combination of their elements' hashes.  Combinations
 * are numbered with the first column as the lowest digit, and each pass takes
 * as many as fit in work_mem.  Two passes can meet the same hash, so a row
 * counts only in the pass that has its own combination.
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

	FhKeySet  **sets;			/* by scan key, or NULL if none is an array */
	int64		elements;		/* in all of those */
	FhFactor   *factors;		/* by column */
	uint32		seed;
	int64		combinations;
	int64		pass_size;
	int			npasses;
	int			pass;			/* the one that hashes is of */

	FhScanAhead *ahead;			/* for those hashes, in scratch; or NULL */

	int			allocated;		/* for hashes, in scratch */
	uint32		single;			/* what hashes usually points to */
	FmgrInfo   *cross_type;		/* by scan key; looked up at first need */
	MemoryContext context;		/* lasts for the scan */
	MemoryContext scratch;		/* lasts until the keys change */
} FhProbes;

extern void fh_probes_init(FhProbes *probes, IndexScanDesc desc);
extern void fh_probes_compute(FhProbes *probes, FhIndex *index);
extern bool fh_probes_step(FhProbes *probes, FhIndex *index, bool forward,
						   bool restart);
extern bool fh_probes_pass_has(const FhProbes *probes, const int *positions);
extern void fh_probes_release(FhProbes *probes);

#endif							/* FH_PROBE_H */

/*-------------------------------------------------------------------------
 *
 * verify.h
 *	  Checking a fasthash index, for fasthash_verify().
 *
 *-------------------------------------------------------------------------
 */
#ifndef FH_VERIFY_H
#define FH_VERIFY_H

#include "storage/itemptr.h"
#include "utils/relcache.h"
#include "utils/snapshot.h"

extern void *fh_verify_pages(Relation heap, Relation index);
extern void fh_verify_row(void *state, Snapshot snapshot, ItemPointer pointer,
						  Datum *values, bool *isnull);
extern void fh_finish_verifying_rows(void *state, Snapshot snapshot);

#endif							/* FH_VERIFY_H */

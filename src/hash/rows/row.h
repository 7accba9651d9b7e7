/*-------------------------------------------------------------------------
 *
 * row.h
 *	  Reading a row's key back from the table, and comparing it.
 *
 *-------------------------------------------------------------------------
 */
#ifndef FH_ROW_H
#define FH_ROW_H

#include "access/genam.h"
#include "access/tableam.h"
#include "hash/format/entry.h"
#include "nodes/execnodes.h"
#include "utils/rel.h"

typedef enum FhRowStatus
{
	FH_ROW_FOUND,
	FH_ROW_ABSENT,				/* not visible, or not one of the index's */
	FH_ROW_DEAD,				/* visible to nobody */
	FH_ROW_UNREADABLE			/* not until its inserter has finished */
} FhRowStatus;

/* Fetches rows and computes their keys.  Never used under a buffer lock. */
typedef struct FhRowReader
{
	Relation	heap;
	Relation	index;
	IndexInfo  *info;
	EState	   *estate;
	ExprState  *predicate;
	TupleTableSlot *slot;
	IndexFetchTableData *fetch;
	FmgrInfo   *equal;			/* for each column; looked up at first use */

	/* The key of the row last found, good until the next is read. */
	Datum		values[INDEX_MAX_KEYS];
	bool		isnull[INDEX_MAX_KEYS];
} FhRowReader;

extern FhRowReader *fh_row_open(Relation heap, Relation index);
extern FhRowStatus fh_row_read(FhRowReader *reader, FhTid tid, Snapshot snapshot);
extern bool fh_row_has_key(FhRowReader *reader, const Datum *values,
						   const bool *isnull);
extern bool fh_row_meets(FhRowReader *reader, ScanKey keys, int nkeys);
extern void fh_row_wait(FhRowReader *reader, FhTid tid, Snapshot dirty);
extern void fh_row_close(FhRowReader *reader);
extern bool fh_key_is_exempt(Relation index, const bool *isnull);

#endif							/* FH_ROW_H */

/*-------------------------------------------------------------------------
 *
 * unique.h
 *	  Unique indexes.  The index has only hashes, so keys come from the table.
 *
 *-------------------------------------------------------------------------
 */
#ifndef FH_UNIQUE_H
#define FH_UNIQUE_H

#include "access/tableam.h"
#include "hash/posting.h"
#include "nodes/execnodes.h"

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

/* A build's check that no two live rows have one key. */
typedef struct FhBuildCheck FhBuildCheck;

/* row.c */
extern FhRowReader *fh_row_open(Relation heap, Relation index);
extern FhRowStatus fh_row_read(FhRowReader *reader, FhTid tid, Snapshot snapshot);
extern bool fh_row_has_key(FhRowReader *reader, const Datum *values,
						   const bool *isnull);
extern bool fh_row_meets(FhRowReader *reader, ScanKey keys, int nkeys);
extern void fh_row_wait(FhRowReader *reader, FhTid tid, Snapshot dirty);
extern void fh_row_close(FhRowReader *reader);

/* unique.c */
extern bool fh_insert_unique(FhIndex *index, const FhEntry *entry, Datum *values,
							 bool *isnull, IndexUniqueCheck mode);
extern FhBuildCheck *fh_build_check_begin(Relation heap, Relation index);
extern void fh_build_check_entry(FhBuildCheck *check, const FhEntry *entry);
extern void fh_build_check_end(FhBuildCheck *check);

#endif							/* FH_UNIQUE_H */

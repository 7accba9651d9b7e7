/*-------------------------------------------------------------------------
 *
 * entry.h
 *	  Index entries in backend memory.
 *
 *-------------------------------------------------------------------------
 */
#ifndef FH_ENTRY_H
#define FH_ENTRY_H

#include "hash/format/format.h"
#include "utils/rel.h"

typedef struct FhEntry
{
	uint32		hash;
	ItemPointerData tid;
	bool		marked;			/* a scan found its row dead */
	bool		doomed;			/* about to be removed */
} FhEntry;

/* A TID as a number that sorts as TIDs do. */
typedef uint64 FhTid;

#define FH_LAST_TID		((UINT64CONST(1) << 48) - 1)

static inline FhTid
fh_tid_pack(const ItemPointerData *tid)
{
	return (FhTid) tid->ip_blkid.bi_hi << 32 |
		(FhTid) tid->ip_blkid.bi_lo << 16 | tid->ip_posid;
}

static inline ItemPointerData
fh_tid_unpack(FhTid tid)
{
	return (ItemPointerData)
	{
		{
			(uint16) (tid >> 32), (uint16) (tid >> 16)
		}, (uint16) tid
	};
}

/* Is this the root of a posting tree, and not the address of a row? */
static inline bool
fh_is_pointer(const ItemPointerData *tid)
{
	return tid->ip_posid == FH_POINTER_OFFSET;
}

/* Could this be the address of a row?  The table trusts us on that. */
static inline bool
fh_is_row(FhTid tid)
{
	return OffsetNumberIsValid((OffsetNumber) tid) &&
		BlockNumberIsValid((BlockNumber) (tid >> 16));
}

/* Refuse the address of a new row, if no heap could have it.  We would take it for damage. */
static inline void
fh_check_row_address(Relation index, const ItemPointerData *tid)
{
	if (unlikely(!fh_is_row(fh_tid_pack(tid))))
		ereport(ERROR,
				(errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				 errmsg("fasthash index \"%s\" cannot hold the address (%u,%u)", RelationGetRelationName(index),
						ItemPointerGetBlockNumberNoCheck(tid), ItemPointerGetOffsetNumberNoCheck(tid)),
				 errhint("Use a btree for tables of this access method.")));
}

static inline FhEntry
fh_make_entry(uint32 hash, FhTid tid)
{
	FhEntry		entry = {hash, fh_tid_unpack(tid), false, false};

	return entry;
}

/* Make the entry that stands for a hash's posting tree in its bucket. */
static inline FhEntry
fh_make_pointer(uint32 hash, BlockNumber root)
{
	return fh_make_entry(hash, (FhTid) root << 16 | FH_POINTER_OFFSET);
}

/* Order by hash, which is also by bucket, then by TID. */
static inline int
fh_entry_compare(const FhEntry *a, const FhEntry *b)
{
	FhTid		atid;
	FhTid		btid;

	if (likely(a->hash != b->hash))
		return a->hash < b->hash ? -1 : 1;
	atid = fh_tid_pack(&a->tid);
	btid = fh_tid_pack(&b->tid);
	return (atid > btid) - (atid < btid);
}

/* How many of count sorted entries have the first one's hash? */
static inline Size
fh_count_repeats(const FhEntry *entries, Size count)
{
	Size		length = 1;

	while (length < count && entries[length].hash == entries[0].hash)
		length++;
	return length;
}

#endif							/* FH_ENTRY_H */

/*-------------------------------------------------------------------------
 *
 * update.c
 *	  What an UPDATE can do to the key of a unique index.
 *
 * Sets of columns are offset by FirstLowInvalidHeapAttributeNumber, as the executor's are.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/sysattr.h"
#include "batch/update.h"
#include "compat/compat.h"
#include "executor/executor.h"
#include "optimizer/optimizer.h"
#include "utils/datum.h"
#include "utils/partcache.h"

#define WHOLE_ROW	(InvalidAttrNumber - FirstLowInvalidHeapAttributeNumber)

/* Return the columns that decide whether a row is in an index, and under which key. */
Bitmapset *
fx_key_columns(const IndexInfo *info)
{
	Bitmapset  *columns = NULL;

	for (int i = 0; i < info->ii_NumIndexKeyAttrs; i++)
	{
		if (info->ii_IndexAttrNumbers[i] != InvalidAttrNumber)
			columns = bms_add_member(columns, info->ii_IndexAttrNumbers[i] - FirstLowInvalidHeapAttributeNumber);
	}
	pull_varattnos((Node *) info->ii_Expressions, 1, &columns);
	pull_varattnos((Node *) info->ii_Predicate, 1, &columns);
	return columns;
}

/* Return the columns that decide whether a row belongs in a table, if that is a partition. */
Bitmapset *
fx_partition_columns(Relation table)
{
	Bitmapset  *columns = NULL;

	pull_varattnos((Node *) RelationGetPartitionQual(table), 1, &columns);
	return columns;
}

/* Does the statement assign to any of a target's columns, or to one that they are generated from? */
bool
fx_update_assigns(ResultRelInfo *target, EState *estate, const Bitmapset *columns)
{
	return bms_is_member(WHOLE_ROW, columns) ||
		bms_overlap(columns, ExecGetAllUpdatedCols(target, estate));
}

/*
 * Is that so of any UPDATE of a table, or any upsert?  Under a BEFORE trigger the
 * executor computes all stored generated columns anew.
 */
bool
fx_every_update_assigns(Relation table, bool upsert, const Bitmapset *columns)
{
	bool		generates_all = fx_has_before_update_trigger(table) || (upsert && FX_CORE_UPSERT_GENERATES_ALL);
	int			member = -1;

	if (bms_is_member(WHOLE_ROW, columns))
		return true;
	while (generates_all && (member = bms_next_member(columns, member)) >= 0)
	{
		AttrNumber	column = member + FirstLowInvalidHeapAttributeNumber;

		if (TupleDescAttr(RelationGetDescr(table), column - 1)->attgenerated == ATTRIBUTE_GENERATED_STORED)
			return true;
	}
	return false;
}

/*
 * Called while an updated row gets its entries, if its table has a BEFORE ROW
 * trigger.  Do the columns have the bytes that the trigger was given as OLD?
 */
bool
fx_triggers_kept_columns(const ResultRelInfo *target, const EState *estate, const Bitmapset *columns)
{
	TupleTableSlot *before = target->ri_TrigOldSlot;
	TupleTableSlot *after = estate->es_per_tuple_exprcontext->ecxt_scantuple;
	int			member = -1;

	if (TupIsNull(before))
		return false;

	while ((member = bms_next_member(columns, member)) >= 0)
	{
		AttrNumber	column = member + FirstLowInvalidHeapAttributeNumber;
		Form_pg_attribute type = TupleDescAttr(before->tts_tupleDescriptor, column - 1);
		bool		was_null;
		bool		is_null;
		Datum		old_value = slot_getattr(before, column, &was_null);
		Datum		new_value = slot_getattr(after, column, &is_null);

		if (was_null != is_null ||
			(!is_null && !datumIsEqual(old_value, new_value, type->attbyval, type->attlen)))
			return false;
	}
	return true;
}

/*-------------------------------------------------------------------------
 *
 * foreign_key.c
 *	  Letting a foreign key find a btree that lies beside an index of ours.
 *
 * The server gives a foreign key the oldest valid unique index on the referenced
 * columns, and fails if that one cannot serve it.  Ours cannot before PostgreSQL
 * 18, nor afterwards if it lacks the operator.  A restore creates indexes in an
 * order of its own, so it could fail where the original had worked.
 *
 * No hook lies within that choice.  So if the command would fail in that way, and
 * a newer index would serve, we mark ours invalid until the foreign keys of the
 * command exist.  No other session sees that, as it is never committed, and an
 * invalid index still gets its entries and refuses duplicates.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/table.h"
#include "access/xact.h"
#include "catalog/indexing.h"
#include "catalog/namespace.h"
#include "compat/compat.h"
#include "ddl/alter.h"
#include "ddl/constraint.h"
#include "ddl/foreign_key.h"
#include "miscadmin.h"
#include "parser/parse_coerce.h"
#include "utils/acl.h"
#include "utils/fmgroids.h"
#include "utils/inval.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/syscache.h"

/* In TopTransactionContext, and empty between commands. */
static List *hidden_indexes;

/* While there are any: where they were hidden, and for how many more foreign keys. */
static SubTransactionId hiding_subxact;
static int	foreign_keys_awaited;

/* Has a table, which need not exist or be locked, a unique index of ours? */
static bool
has_unique_index_of_ours(Oid table)
{
	Relation	catalog = table_open(IndexRelationId, AccessShareLock);
	bool		found = false;
	ScanKeyData key;
	SysScanDesc scan;
	HeapTuple	tuple;

	ScanKeyInit(&key, Anum_pg_index_indrelid, BTEqualStrategyNumber, F_OIDEQ, ObjectIdGetDatum(table));
	scan = systable_beginscan(catalog, IndexIndrelidIndexId, true, NULL, 1, &key);
	while (!found && HeapTupleIsValid(tuple = systable_getnext(scan)))
	{
		const FormData_pg_index *form = (Form_pg_index) GETSTRUCT(tuple);

		found = form->indisunique && fx_method_of_oid(form->indexrelid) != NULL;
	}
	systable_endscan(scan);
	table_close(catalog, AccessShareLock);

	return found;
}

/* Return the position of a table's column among the keys of an index, or -1. */
static int
key_position(Relation index, const char *column)
{
	AttrNumber	attnum = get_attnum(index->rd_index->indrelid, column);

	for (int i = 0; attnum > 0 && i < IndexRelationGetNumberOfKeyAttributes(index); i++)
	{
		if (index->rd_index->indkey.values[i] == attnum)
			return i;
	}
	return -1;
}

/* Would the server choose this index for a foreign key, if there were no older one? */
static bool
index_matches(Relation index, const Constraint *key)
{
	const FormData_pg_index *form = index->rd_index;
	ListCell   *cell;

	if (!form->indisunique || !form->indimmediate || !form->indisvalid || fx_is_partial(index) ||
		form->indnkeyatts != list_length(key->pk_attrs))
		return false;
	foreach(cell, key->pk_attrs)
	{
		if (key_position(index, strVal(lfirst(cell))) < 0)
			return false;
	}
	return true;
}

/*
 * Can a matching index serve a foreign key that command adds to table?  A column
 * whose type we cannot tell is taken to fit.
 */
static bool
index_serves(Relation index, const AlterTableStmt *command, Oid table, const Constraint *key)
{
	ListCell   *referencing;
	ListCell   *referenced;

	if (fx_method_of(index) == NULL)
		return true;
	if (!FX_CORE_KNOWS_UNIQUE_METHODS)
		return false;

	forboth(referencing, key->fk_attrs, referenced, key->pk_attrs)
	{
		int			position = key_position(index, strVal(lfirst(referenced)));
		Oid			input = index->rd_opcintype[position];
		Oid			type = fx_column_type_after(command, table, strVal(lfirst(referencing)));

		if (OidIsValid(type) && !can_coerce_type(1, &type, &input, COERCION_IMPLICIT) &&
			!OidIsValid(get_opfamily_member(index->rd_opfamily[position], input, getBaseType(type),
											FX_EQUAL_STRATEGY)))
			return false;
	}
	return true;
}

/*
 * List the indexes that would keep a foreign key of table from one that serves
 * it.  Leaves target, the referenced table, locked as the command will.
 */
static List *
indexes_in_the_way(const AlterTableStmt *command, Oid table, const Constraint *key, Oid target)
{
	Relation	referenced = try_table_open(target, ShareRowExclusiveLock);
	List	   *unfit = NIL;
	bool		served = false;
	ListCell   *cell;

	if (referenced == NULL)
		return NIL;

	foreach(cell, RelationGetIndexList(referenced))
	{
		Relation	index = index_open(lfirst_oid(cell), AccessShareLock);

		if (!served && index_matches(index, key))
		{
			served = index_serves(index, command, table, key);
			if (!served)
				unfit = lappend_oid(unfit, lfirst_oid(cell));
		}
		index_close(index, AccessShareLock);
	}
	table_close(referenced, NoLock);

	return served ? unfit : NIL;
}

/* Set indisvalid, unless the command has dropped the index. */
static void
set_valid(Oid index, bool valid)
{
	Relation	catalog = table_open(IndexRelationId, RowExclusiveLock);
	HeapTuple	tuple = SearchSysCacheCopy1(INDEXRELID, ObjectIdGetDatum(index));

	if (HeapTupleIsValid(tuple))
	{
		((Form_pg_index) GETSTRUCT(tuple))->indisvalid = valid;
		CatalogTupleUpdate(catalog, &tuple->t_self, tuple);
		CacheInvalidateRelcacheByRelid(((Form_pg_index) GETSTRUCT(tuple))->indrelid);
	}
	table_close(catalog, RowExclusiveLock);
}

/*
 * List the foreign keys that a command will add to table, or that it names if
 * table is invalid.  They are copies, in which each has its referencing columns.
 */
static List *
foreign_keys_of(const AlterTableStmt *command, Oid table)
{
	List	   *keys = NIL;
	ListCell   *cell;
	ListCell   *constraint;

	foreach(cell, command->cmds)
	{
		AlterTableCmd *step = lfirst_node(AlterTableCmd, cell);

		/* ADD COLUMN IF NOT EXISTS skips the constraints with the column. */
		if (step->subtype == AT_AddColumn && step->missing_ok &&
			get_attnum(table, castNode(ColumnDef, step->def)->colname) != InvalidAttrNumber)
			continue;
		foreach(constraint, fx_constraints_of((Node *) step))
		{
			Constraint *key;

			if (lfirst_node(Constraint, constraint)->contype != CONSTR_FOREIGN)
				continue;
			key = copyObjectImpl(lfirst(constraint));
			if (step->subtype == AT_AddColumn)
				key->fk_attrs = list_make1(makeString(castNode(ColumnDef, step->def)->colname));
			keys = lappend(keys, key);
		}
	}
	return keys;
}

/* Has the user REFERENCES on each column of target that a foreign key names? */
static bool
may_refer_to(Oid target, const Constraint *key)
{
	ListCell   *cell;

	if (pg_class_aclcheck(target, GetUserId(), ACL_REFERENCES) == ACLCHECK_OK)
		return true;
	foreach(cell, key->pk_attrs)
	{
		AttrNumber	column = get_attnum(target, strVal(lfirst(cell)));

		if (column == InvalidAttrNumber ||
			pg_attribute_aclcheck(target, column, GetUserId(), ACL_REFERENCES) != ACLCHECK_OK)
			return false;
	}
	return true;
}

/*
 * Return the table that a foreign key refers to if an index of ours might be in
 * its way, or else InvalidOid.  Takes no lock.
 *
 * The command can run the user's code before the server checks the privilege.
 * Without that, the table must be neither locked nor changed meanwhile.
 */
static Oid
target_to_examine(const Constraint *key)
{
	/* Without a list of columns it refers to the primary key. */
	Oid			target = key->pk_attrs != NIL ? RangeVarGetRelid(key->pktable, NoLock, true) : InvalidOid;

	return OidIsValid(target) && has_unique_index_of_ours(target) && may_refer_to(target, key) ?
		target : InvalidOid;
}

/*
 * Hide the indexes that are in the way of the foreign keys that command adds.
 * Those of a CREATE TABLE come here too, as an ALTER TABLE.
 *
 * If a referenced table has a unique index of ours, locks both tables as the
 * command will.
 */
void
fx_hide_unfit_indexes(AlterTableStmt *command)
{
	List	   *indexes = NIL;
	Oid			table = InvalidOid;
	int			count;
	MemoryContext caller;
	ListCell   *cell;

	if (hidden_indexes != NIL)
		return;

	foreach(cell, foreign_keys_of(command, InvalidOid))
	{
		Oid			target = target_to_examine(lfirst(cell));

		if (!OidIsValid(target))
			continue;
		table = fx_lock_altered_table(command);
		if (!OidIsValid(table))
			return;
		indexes = list_concat_unique_oid(indexes, indexes_in_the_way(command, table, lfirst(cell), target));
	}
	if (indexes == NIL || (count = list_length(foreign_keys_of(command, table))) == 0)
		return;

	caller = MemoryContextSwitchTo(TopTransactionContext);
	hidden_indexes = list_copy(indexes);
	MemoryContextSwitchTo(caller);
	hiding_subxact = GetCurrentSubTransactionId();
	foreign_keys_awaited = count;

	foreach(cell, indexes)
		set_valid(lfirst_oid(cell), false);
	CommandCounterIncrement();
}

/* Is a constraint that has just been created a foreign key, and not a partition's copy of one? */
static bool
is_declared_foreign_key(Oid constraint)
{
	Relation	catalog = table_open(ConstraintRelationId, AccessShareLock);
	HeapTuple	tuple = fx_read_latest_row(catalog, ConstraintOidIndexId, constraint);

	table_close(catalog, AccessShareLock);

	return HeapTupleIsValid(tuple) &&
		((Form_pg_constraint) GETSTRUCT(tuple))->contype == CONSTRAINT_FOREIGN &&
		!OidIsValid(((Form_pg_constraint) GETSTRUCT(tuple))->conparentid);
}

/* A constraint has been created.  After the last foreign key, make the hidden indexes valid again. */
void
fx_unhide_indexes_after(Oid constraint)
{
	ListCell   *cell;

	/* What an event trigger does in a subtransaction could be rolled back. */
	if (hidden_indexes == NIL || hiding_subxact != GetCurrentSubTransactionId() ||
		!is_declared_foreign_key(constraint) || --foreign_keys_awaited > 0)
		return;

	foreach(cell, hidden_indexes)
		set_valid(lfirst_oid(cell), true);
	hidden_indexes = NIL;
}

/* Another extension's hook may have skipped the command.  No hidden index must commit then. */
void
fx_check_indexes_unhidden(void)
{
	if (hidden_indexes != NIL)
		elog(ERROR, "ALTER TABLE did not create its foreign keys");
}

/*
 * Called when a subtransaction aborts, or with TopSubTransactionId the
 * transaction.  That makes the indexes valid again by itself.
 */
void
fx_forget_hidden_indexes(SubTransactionId subxact)
{
	if (hiding_subxact >= subxact)
		hidden_indexes = NIL;
}

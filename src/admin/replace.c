/*-------------------------------------------------------------------------
 *
 * replace.c
 *	  fasthash_replace_index(): putting one index in the place of another.
 *
 * All is locked and checked first.  Then the server's swap, which REINDEX
 * CONCURRENTLY uses, does most of the work, one pair of indexes at a time.  It
 * expects a new index that is a fresh twin of the old, so ours is made to look
 * like one beforehand, and gets back afterwards what was its own.
 *
 * The old index goes by an ordinary DROP INDEX, so that event triggers and audit
 * tools see it.  Both indexes keep their names until then.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/relation.h"
#include "access/reloptions.h"
#include "access/table.h"
#include "access/xact.h"
#include "admin/substitute.h"
#include "catalog/catalog.h"
#include "catalog/dependency.h"
#include "catalog/heap.h"
#include "catalog/index.h"
#include "catalog/indexing.h"
#include "catalog/objectaccess.h"
#include "catalog/partition.h"
#include "catalog/pg_constraint.h"
#include "catalog/pg_depend.h"
#include "catalog/pg_inherits.h"
#include "commands/comment.h"
#include "commands/defrem.h"
#include "commands/tablecmds.h"
#include "compat/compat.h"
#include "ddl/constraint.h"
#include "executor/spi.h"
#include "miscadmin.h"
#include "storage/lmgr.h"
#include "tcop/utility.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

/* Two indexes of one table, which is the root or one of its partitions. */
typedef struct FxPair
{
	Oid			table;
	Oid			old;
	Oid			new;
	Oid			old_parent;		/* of old when it is dropped, or InvalidOid */
	Oid			new_parent;		/* of new when we are done, or InvalidOid */
	char	   *name;			/* of old, and of new when we are done */
} FxPair;

PG_FUNCTION_INFO_V1(fasthash_replace_index);

/* Return the table of an index, which the user must own.  Takes no lock. */
static Oid
owned_table(Oid index)
{
	Oid			table = IndexGetRelation(index, true);
	const char *name = get_rel_name(index);
	HeapTuple	tuple = SearchSysCacheCopy1(RELOID, ObjectIdGetDatum(table));
	Form_pg_class form;

	if (name == NULL)
		ereport(ERROR,
				(errcode(ERRCODE_UNDEFINED_TABLE),
				 errmsg("relation with OID %u does not exist", index)));
	if (!HeapTupleIsValid(tuple))
		ereport(ERROR,
				(errcode(ERRCODE_WRONG_OBJECT_TYPE),
				 errmsg("\"%s\" is not an index", name)));

	form = (Form_pg_class) GETSTRUCT(tuple);
	if (!has_privs_of_role(GetUserId(), form->relowner))
		aclcheck_error(ACLCHECK_NOT_OWNER, get_relkind_objtype(form->relkind), NameStr(form->relname));
	if (IsSystemClass(table, form))
		ereport(ERROR,
				(errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
				 errmsg("permission denied: \"%s\" is a system catalog", NameStr(form->relname))));

	return table;
}

/*
 * Keep partitions from being added to the tables that refer to an index.  Each
 * gets a copy of the foreign key, which is read before our table is locked and
 * so would name the dropped index.  This lock stops no query and no write.
 */
static void
lock_referencing_parents(Oid index)
{
	ListCell   *cell;

	foreach(cell, get_index_ref_constraints(index))
	{
		HeapTuple	tuple = SearchSysCacheCopy1(CONSTROID, ObjectIdGetDatum(lfirst_oid(cell)));
		Oid			table = HeapTupleIsValid(tuple) ?
		((Form_pg_constraint) GETSTRUCT(tuple))->conrelid : InvalidOid;

		if (get_rel_relkind(table) == RELKIND_PARTITIONED_TABLE)
			LockRelationOid(table, ShareUpdateExclusiveLock);
	}
}

/* Lock the index that one is a partition of, if any, first as other commands do. */
static void
lock_parent(Oid index)
{
	List	   *ancestors = get_partition_ancestors(index);
	Oid			table = ancestors ? IndexGetRelation(linitial_oid(ancestors), true) : InvalidOid;

	if (OidIsValid(table))
	{
		LockRelationOid(table, AccessShareLock);
		LockRelationOid(linitial_oid(ancestors), ShareUpdateExclusiveLock);
	}
}

/* Lock the table of two indexes, and return it. */
static Oid
lock_table(Oid old, Oid new)
{
	Oid			table = owned_table(old);
	const char *old_name = get_rel_name(old);
	const char *new_name = get_rel_name(new);

	if (owned_table(new) != table || old == new)
		ereport(ERROR,
				(errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				 errmsg("cannot replace index \"%s\" with \"%s\"", old_name, new_name),
				 errdetail("They must be two different indexes of one table.")));

	lock_referencing_parents(old);
	lock_parent(old);
	LockRelationOid(table, AccessExclusiveLock);

	/* While we waited, either can have been dropped or the table given away. */
	if (IndexGetRelation(old, true) != table || IndexGetRelation(new, true) != table)
		ereport(ERROR,
				(errcode(ERRCODE_UNDEFINED_TABLE),
				 errmsg("cannot replace index \"%s\" with \"%s\"", old_name, new_name),
				 errdetail("Another session has dropped or replaced one of them.")));

	return owned_table(old);
}

static void collect_pairs(List **pairs, FxPair pair);

/* Collect the pairs of the partitions of two partitioned indexes. */
static void
collect_partitions(List **pairs, Relation old, Relation new)
{
	List	   *children = find_inheritance_children(RelationGetRelid(old), NoLock);
	int			unmatched = list_length(find_inheritance_children(RelationGetRelid(new), NoLock));
	ListCell   *cell;

	foreach(cell, children)
	{
		FxPair		pair = {IndexGetRelation(lfirst_oid(cell), false), lfirst_oid(cell)};
		Relation	partition = table_open(pair.table, AccessExclusiveLock);

		pair.old_parent = RelationGetRelid(old);
		pair.new_parent = RelationGetRelid(new);
		pair.new = index_get_partition(partition, pair.new_parent);
		table_close(partition, NoLock);
		if (!OidIsValid(pair.new))
			break;
		collect_pairs(pairs, pair);
		unmatched--;
	}

	/* Both are valid, so this takes a partition that is half detached. */
	if (cell != NULL || unmatched != 0)
		fx_refuse_substitute(old, new, ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE,
							 "They do not cover the same partitions.", NULL);
}

/* Lock and check a pair whose table is locked, and list it and all below it. */
static void
collect_pairs(List **pairs, FxPair pair)
{
	Relation	table = table_open(pair.table, NoLock);
	Relation	old = index_open(pair.old, AccessExclusiveLock);
	Relation	new = index_open(pair.new, AccessExclusiveLock);

	check_stack_depth();
	CHECK_FOR_INTERRUPTS();
	if (RELATION_IS_OTHER_TEMP(table))
		ereport(ERROR,
				(errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				 errmsg("cannot access temporary indexes of other sessions")));

	/*
	 * This rules out pending entries too, and deferred checks on the old
	 * index.
	 */
	CheckTableNotInUse(table, "replace an index of");
	fx_check_substitute(table, old, new);
	lock_referencing_parents(pair.old);

	pair.name = pstrdup(RelationGetRelationName(old));
	*pairs = lappend(*pairs, memcpy(palloc(sizeof(pair)), &pair, sizeof(pair)));
	if (old->rd_rel->relkind == RELKIND_PARTITIONED_INDEX)
		collect_partitions(pairs, old, new);

	index_close(new, NoLock);
	index_close(old, NoLock);
	table_close(table, NoLock);
}

/* Return the index that old is a partition of, if any, and check that new can be. */
static Oid
parent_to_keep(const FxPair *root)
{
	Relation	old = index_open(root->old, NoLock);
	Relation	new = index_open(root->new, NoLock);
	Oid			parent = InvalidOid;

	if (new->rd_rel->relispartition)
		fx_refuse_substitute(old, new, ERRCODE_OBJECT_IN_USE,
							 "The new index is a partition of another.",
							 "Replace the partitioned index as a whole.");
	if (old->rd_rel->relispartition)
	{
		Relation	above;

		parent = get_partition_parent(root->old, false);
		above = index_open(parent, AccessShareLock);
		fx_check_substitute_under(above, old, new);
		index_close(above, NoLock);
	}
	index_close(new, NoLock);
	index_close(old, NoLock);

	return parent;
}

/* Make an index a partition of parent, or of none. */
static void
set_parent(Oid index, Oid parent)
{
	Relation	relation = index_open(index, NoLock);

	if (relation->rd_rel->relispartition || OidIsValid(parent))
		IndexSetParentIndex(relation, parent);
	index_close(relation, NoLock);
	CommandCounterIncrement();
}

/*
 * Give a fasthash index the option by which a dump of its constraint names the
 * method.  ALTER INDEX, and so fx_set_method_option(), refuses a partitioned one.
 */
static void
set_method_option(Oid index)
{
	Relation	catalog = table_open(RelationRelationId, RowExclusiveLock);
	HeapTuple	tuple = SearchSysCacheCopy1(RELOID, ObjectIdGetDatum(index));
	List	   *option = list_make1(fx_make_method_option());
	int			column = Anum_pg_class_reloptions;
	bool		isnull;
	Datum		options = SysCacheGetAttr(RELOID, tuple, Anum_pg_class_reloptions, &isnull);

	options = transformRelOptions(isnull ? (Datum) 0 : options, option, NULL, NULL, false, false);
	isnull = false;
	tuple = heap_modify_tuple_by_cols(tuple, RelationGetDescr(catalog), 1, &column, &options, &isnull);
	CatalogTupleUpdate(catalog, &tuple->t_self, tuple);
	table_close(catalog, RowExclusiveLock);
}

/*
 * Remove an index's dependencies that follow from its definition, and return
 * their rows.  They are those on classes, collations and what its expressions
 * use, and if asked those on columns, which a constraint has in its stead.
 */
static List *
take_dependencies(Oid index, bool columns)
{
	Relation	catalog = table_open(DependRelationId, RowExclusiveLock);
	List	   *taken = NIL;
	ScanKeyData keys[2];
	SysScanDesc scan;
	HeapTuple	tuple;

	ScanKeyInit(&keys[0], Anum_pg_depend_classid, BTEqualStrategyNumber, F_OIDEQ,
				ObjectIdGetDatum(RelationRelationId));
	ScanKeyInit(&keys[1], Anum_pg_depend_objid, BTEqualStrategyNumber, F_OIDEQ,
				ObjectIdGetDatum(index));
	scan = systable_beginscan(catalog, DependDependerIndexId, true, NULL, 2, keys);
	while (HeapTupleIsValid(tuple = systable_getnext(scan)))
	{
		char		kind = ((Form_pg_depend) GETSTRUCT(tuple))->deptype;

		if (kind == DEPENDENCY_NORMAL || (columns && kind == DEPENDENCY_AUTO))
		{
			taken = lappend(taken, heap_copytuple(tuple));
			CatalogTupleDelete(catalog, &tuple->t_self);
		}
	}
	systable_endscan(scan);
	table_close(catalog, RowExclusiveLock);

	return taken;
}

/* Put back the rows that take_dependencies() returned. */
static void
restore_dependencies(List *taken)
{
	ListCell   *cell;

	foreach(cell, taken)
	{
		const FormData_pg_depend *row = (Form_pg_depend) GETSTRUCT((HeapTuple) lfirst(cell));
		ObjectAddress index = {row->classid, row->objid, row->objsubid};
		ObjectAddress needed = {row->refclassid, row->refobjid, row->refobjsubid};

		recordDependencyOn(&index, &needed, (DependencyType) row->deptype);
	}
}

/* Carry over ALTER INDEX ... SET STATISTICS, which the swap no longer does from 17 on. */
static void
copy_statistics_targets(const FxPair *pair)
{
	Relation	catalog = table_open(AttributeRelationId, RowExclusiveLock);
	int			field = Anum_pg_attribute_attstattarget;
	HeapTuple	from;

	for (AttrNumber column = 1; (from = SearchSysCacheCopyAttNum(pair->old, column)) != NULL; column++)
	{
		bool		isnull;
		Datum		target = heap_getattr(from, field, RelationGetDescr(catalog), &isnull);
		HeapTuple	to = heap_modify_tuple_by_cols(SearchSysCacheCopyAttNum(pair->new, column),
												   RelationGetDescr(catalog), 1, &field, &target, &isnull);

		CatalogTupleUpdate(catalog, &to->t_self, to);
	}
	table_close(catalog, RowExclusiveLock);
}

/*
 * The planner uses an index with indcheckxmin only once its row of pg_index is
 * older than all running transactions, and the swap updates that row.  But
 * fx_check_substitute() has seen that no snapshot needs the flag any more.
 */
static void
clear_check_xmin(Oid index)
{
	Relation	catalog = table_open(IndexRelationId, RowExclusiveLock);
	HeapTuple	tuple = SearchSysCacheCopy1(INDEXRELID, ObjectIdGetDatum(index));
	Form_pg_index form;

	if (!HeapTupleIsValid(tuple))
		elog(ERROR, "cache lookup failed for index %u", index);
	form = (Form_pg_index) GETSTRUCT(tuple);
	if (form->indcheckxmin)
	{
		form->indcheckxmin = false;
		CatalogTupleUpdate(catalog, &tuple->t_self, tuple);
	}
	table_close(catalog, RowExclusiveLock);
}

/* Leave the new index of a pair ready to receive what the old one has. */
static void
prepare_new_index(const FxPair *pair)
{
	if (fx_key_constraint(pair->old) != NULL && fx_is_fasthash(pair->new))
		set_method_option(pair->new);
	if (GetComment(pair->old, RelationRelationId, 0) != NULL)
		DeleteComments(pair->new, RelationRelationId, 0);
	RemoveStatistics(pair->new, 0);
	copy_statistics_targets(pair);
	clear_check_xmin(pair->new);
}

/* Have CLUSTER use the new index, or none if its method has no order. */
static void
mark_clustered(const FxPair *pair)
{
	Relation	table = table_open(pair->table, NoLock);
	Relation	new = index_open(pair->new, NoLock);
	bool		possible = new->rd_indam->amclusterable;

	if (!possible)
		ereport(NOTICE,
				(errmsg("table \"%s\" is no longer clustered on index \"%s\"",
						RelationGetRelationName(table), pair->name)));
	mark_index_clustered(table, possible ? pair->new : InvalidOid, true);
	CommandCounterIncrement();

	index_close(new, NoLock);
	table_close(table, NoLock);
}

/* Rename a locked index.  Unlike RenameRelationInternal(), this leaves its constraint alone. */
static void
set_name(Oid index, const char *name)
{
	Relation	catalog = table_open(RelationRelationId, RowExclusiveLock);
	HeapTuple	tuple = SearchSysCacheCopy1(RELOID, ObjectIdGetDatum(index));

	if (!HeapTupleIsValid(tuple))
		elog(ERROR, "cache lookup failed for index %u", index);
	namestrcpy(&((Form_pg_class) GETSTRUCT(tuple))->relname, name);
	CatalogTupleUpdate(catalog, &tuple->t_self, tuple);
	table_close(catalog, RowExclusiveLock);
	CommandCounterIncrement();
}

/* Give the new index of a pair all that the old one has but its name.  Neither has a parent or partitions. */
static void
swap_pair(const FxPair *pair)
{
	const char *new_name = get_rel_name(pair->new);
	bool		bare = !OidIsValid(get_index_constraint(pair->old));
	bool		clustered = get_index_isclustered(pair->old) || get_index_isclustered(pair->new);
	List	   *own = take_dependencies(pair->new, bare);

	(void) take_dependencies(pair->old, bare);
	prepare_new_index(pair);
	CommandCounterIncrement();

	index_concurrently_swap(pair->new, pair->old,
							ChooseRelationName(pair->name, NULL, "replaced",
											   get_rel_namespace(pair->old), false));
	CommandCounterIncrement();

	restore_dependencies(own);
	set_name(pair->new, new_name);
	set_name(pair->old, pair->name);

	if (clustered)
		mark_clustered(pair);
}

/* Run DROP INDEX on a locked index, as the caller. */
static void
drop_index(Oid index)
{
	const char *name = quote_qualified_identifier(get_namespace_name(get_rel_namespace(index)),
												  get_rel_name(index));
	const char *command = psprintf("DROP INDEX %s", name);

	if (SPI_connect() != SPI_OK_CONNECT || SPI_execute(command, false, 0) != SPI_OK_UTILITY ||
		SPI_finish() != SPI_OK_FINISH)
		elog(ERROR, "could not execute \"%s\"", command);

	/*
	 * No lock keeps a schema from being renamed, or a hook from skipping a
	 * command.
	 */
	if (SearchSysCacheExists1(RELOID, ObjectIdGetDatum(index)))
		ereport(ERROR,
				(errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				 errmsg("could not drop index %s", name),
				 errdetail("Its schema has been renamed meanwhile, or another extension has skipped the command.")));
}

Datum
fasthash_replace_index(PG_FUNCTION_ARGS)
{
	FxPair		root = {.old = PG_GETARG_OID(0),.new = PG_GETARG_OID(1)};
	List	   *pairs = NIL;
	ListCell   *cell;

	PreventCommandIfReadOnly("fasthash_replace_index()");
	PreventCommandIfParallelMode("fasthash_replace_index()");

	root.table = lock_table(root.old, root.new);
	collect_pairs(&pairs, root);
	((FxPair *) linitial(pairs))->new_parent = parent_to_keep(&root);

	/*
	 * The swap cannot move an index that has a parent already, or any
	 * children.
	 */
	foreach(cell, pairs)
	{
		set_parent(((FxPair *) lfirst(cell))->old, InvalidOid);
		set_parent(((FxPair *) lfirst(cell))->new, InvalidOid);
	}
	foreach(cell, pairs)
		swap_pair(lfirst(cell));
	foreach(cell, pairs)
	{
		const FxPair *pair = lfirst(cell);

		set_parent(pair->old, pair->old_parent);
		set_parent(pair->new, pair->new_parent);
	}

	drop_index(root.old);

	foreach(cell, pairs)
	{
		const FxPair *pair = lfirst(cell);

		set_name(pair->new, pair->name);
		InvokeObjectPostAlterHook(RelationRelationId, pair->new, 0);
	}

	PG_RETURN_VOID();
}

/*-------------------------------------------------------------------------
 *
 * equality.c
 *	  Finding index columns that do not compare as a btree on them would.
 *
 * A type that lacks a class of ours falls back on the class of a type that it
 * can be cast to, as citext does on text's.  Nothing records whether the user
 * named a class, but a dump names it only if it is not the default.  So a
 * default class must have the type's own equality, and any other is a choice.
 *
 * This reads only the catalogs, and so runs none of the user's code.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/table.h"
#include "access/transam.h"
#include "base/method.h"
#include "catalog/pg_am.h"
#include "catalog/pg_opclass.h"
#include "catalog/pg_operator.h"
#include "catalog/pg_range.h"
#include "commands/defrem.h"
#include "funcapi.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/regproc.h"
#include "utils/syscache.h"
#include "utils/tuplestore.h"
#include "utils/typcache.h"

#define USE_A_TREE	"Use fastbtree or btree, or index a cast of the column."

/* A key column of one of our indexes, and what is wrong with it. */
typedef struct FxColumn
{
	const FxMethod *method;
	Oid			type;			/* never a domain */
	Oid			collation;
	Oid			class;
	FormData_pg_opclass class_form;

	const char *problem;		/* a sentence, or NULL */
	const char *remedy;
	bool		certain;		/* or else the user may have chosen this */
} FxColumn;

PG_FUNCTION_INFO_V1(fasthash_suspect_indexes);

/*
 * Read a key column, counted from 0.  Returns false if there is no such column,
 * as when the index, which need not be locked, has just been dropped.
 */
static bool
read_column(Oid index, int position, const FxMethod *method, FxColumn *column)
{
	HeapTuple	tuple = SearchSysCacheCopy1(INDEXRELID, ObjectIdGetDatum(index));
	Form_pg_index form;
	AttrNumber	attnum;
	Datum		collations;
	bool		isnull;

	if (!HeapTupleIsValid(tuple))
		return false;
	form = (Form_pg_index) GETSTRUCT(tuple);
	if (position >= form->indnkeyatts)
		return false;

	memset(column, 0, sizeof(*column));
	column->method = method;
	attnum = form->indkey.values[position];
	column->type = attnum != 0 ? get_atttype(form->indrelid, attnum) :
		get_atttype(index, (AttrNumber) (position + 1));
	collations = SysCacheGetAttr(INDEXRELID, tuple, Anum_pg_index_indcollation, &isnull);
	column->collation = ((oidvector *) DatumGetPointer(collations))->values[position];
	column->class = get_index_column_opclass(index, position + 1);

	tuple = SearchSysCacheCopy1(CLAOID, ObjectIdGetDatum(column->class));
	if (!HeapTupleIsValid(tuple) || !OidIsValid(column->type))
		return false;
	column->class_form = *(Form_pg_opclass) GETSTRUCT(tuple);
	column->type = getBaseType(column->type);

	return true;
}

static bool
is_nondeterministic(Oid collation)
{
	return OidIsValid(collation) && !get_collation_isdeterministic(collation);
}

/* The equality operator of a class of ours, of btree or of hash. */
static Oid
class_equality(Oid class, Oid am)
{
	Oid			input = get_opclass_input_type(class);

	return get_opfamily_member(get_opclass_family(class), input, input,
							   am == HASH_AM_OID ? HTEqualStrategyNumber : FX_EQUAL_STRATEGY);
}

/* The equality of am's default class for type, or InvalidOid. */
static Oid
default_equality(Oid type, Oid am)
{
	Oid			class = GetDefaultOpClass(type, am);

	return OidIsValid(class) ? class_equality(class, am) : InvalidOid;
}

static void
note_problem(FxColumn *column, const char *problem, const char *remedy)
{
	column->problem = problem;
	column->remedy = remedy;
	column->certain = true;
}

static void
note_ignored_collation(FxColumn *column, const char *remedy)
{
	note_problem(column,
				 psprintf("Operator class \"%s\" does not support the nondeterministic collation of these values.",
						  NameStr(column->class_form.opcname)),
				 remedy);
}

/*
 * Note an equality that is not declared HASHES.  The server then never hashes
 * by it, and so nothing has tried whether a hash function agrees with it.
 */
static void
examine_operator(FxColumn *column, Oid equality)
{
	HeapTuple	tuple = SearchSysCacheCopy1(OPEROID, ObjectIdGetDatum(equality));

	if (HeapTupleIsValid(tuple) && !((Form_pg_operator) GETSTRUCT(tuple))->oprcanhash)
		note_problem(column,
					 psprintf("Operator %s is not declared HASHES, so equal values may have different hashes.",
							  format_operator(equality)),
					 "Use fastbtree or btree, unless the operator can be declared HASHES.");
}

static void examine_hash(FxColumn *column, Oid type, Oid collation);

/*
 * Examine an element, field or bound.  Core asks the type cache for its hash,
 * which checks that against the type's equality only if asked for both.
 */
static void
examine_part(FxColumn *column, Oid type, Oid collation)
{
	const TypeCacheEntry *entry;

	examine_hash(column, getBaseType(type), collation);
	if (column->problem != NULL)
		return;

	entry = lookup_type_cache(type, TYPECACHE_EQ_OPR | TYPECACHE_HASH_PROC);
	if (OidIsValid(entry->hash_proc))
		examine_operator(column, entry->eq_opr);
	else
		note_problem(column,
					 psprintf("The values contain type %s, for which the server finds no hash function.",
							  format_type_be(type)),
					 USE_A_TREE);
}

/* A range compares its bounds by a class of its choice, but hashes them by the default. */
static void
examine_range(FxColumn *column, Oid type)
{
	HeapTuple	tuple = SearchSysCacheCopy1(RANGETYPE, ObjectIdGetDatum(type));
	const FormData_pg_range *range;

	if (!HeapTupleIsValid(tuple))
		return;
	range = (Form_pg_range) GETSTRUCT(tuple);

	examine_part(column, range->rngsubtype, range->rngcollation);
	if (column->problem == NULL &&
		class_equality(range->rngsubopc, BTREE_AM_OID) != default_equality(range->rngsubtype, HASH_AM_OID))
		note_problem(column,
					 psprintf("Type %s compares its bounds by another equality than they are hashed by.",
							  format_type_be(type)),
					 USE_A_TREE);
}

static void
examine_fields(FxColumn *column, Oid type)
{
	TupleDesc	fields = lookup_rowtype_tupdesc(type, -1);

	for (int i = 0; i < fields->natts && column->problem == NULL; i++)
	{
		const FormData_pg_attribute *field = TupleDescAttr(fields, i);

		if (!field->attisdropped)
			examine_part(column, field->atttypid, field->attcollation);
	}
	ReleaseTupleDesc(fields);
}

/*
 * Note anything within type, which is no domain, on which core's hash fails or
 * tells equal values apart.  It hashes a name's bytes, whatever the collation.
 */
static void
examine_hash(FxColumn *column, Oid type, Oid collation)
{
	check_stack_depth();

	if (type == NAMEOID && is_nondeterministic(collation))
		note_ignored_collation(column, "Use type text in place of type name, or use fastbtree or btree.");
	else if (type_is_array(type))
		examine_part(column, get_element_type(type), collation);
	else if (type_is_multirange(type))
		examine_range(column, get_multirange_range(type));
	else if (type_is_range(type))
		examine_range(column, type);
	else if (get_typtype(type) == TYPTYPE_COMPOSITE)
		examine_fields(column, type);
}

/* Note a class whose support function, one of core's, does not agree with "=". */
static void
examine_function(FxColumn *column)
{
	Oid			input = column->class_form.opcintype;

	switch (get_opfamily_proc(column->class_form.opcfamily, input, input, 1))
	{
		case F_BTTEXT_PATTERN_CMP:
		case F_BTBPCHAR_PATTERN_CMP:
			if (is_nondeterministic(column->collation))
				note_ignored_collation(column, "Create the index with the default operator class, or with a deterministic collation.");
			break;
		case F_HASHNAME:
			examine_hash(column, NAMEOID, column->collation);
			break;
		case F_HASH_ARRAY:
		case F_HASH_RECORD:
		case F_HASH_RANGE:
		case F_HASH_MULTIRANGE:
			examine_hash(column, column->type, column->collation);
			break;
	}
}

/*
 * Examine the equality of a fasthash class that has its function from a class
 * of core's hash, as a mirror has.  Whoever writes a function for fasthash
 * alone vouches for it.
 */
static void
examine_mirrored_equality(FxColumn *column)
{
	const FormData_pg_opclass *class = &column->class_form;
	Oid			equality = class_equality(column->class, class->opcmethod);
	RegProcedure function;

	if (column->method->model == HASH_AM_OID && get_op_hash_functions(equality, &function, NULL) &&
		function == get_opfamily_proc(class->opcfamily, class->opcintype, class->opcintype, 1))
		examine_operator(column, equality);
}

/* Note a class that the type has, or may have, merely fallen back on. */
static void
examine_class(FxColumn *column)
{
	const FormData_pg_opclass *class = &column->class_form;
	Oid			ours;
	Oid			btree;
	Oid			model;

	if (class->opcintype == column->type || !class->opcdefault)
		return;

	ours = class_equality(column->class, class->opcmethod);
	btree = default_equality(column->type, BTREE_AM_OID);
	model = default_equality(column->type, column->method->model);
	if ((!OidIsValid(btree) || ours == btree) && (!OidIsValid(model) || ours == model))
		return;

	/* Core's own types have had their classes from the start. */
	column->certain = GetDefaultOpClass(column->type, class->opcmethod) == column->class;
	if (!column->certain && column->type < FirstNormalObjectId)
		return;

	column->problem = psprintf("Operator class \"%s\" compares values of type %s as type %s.",
							   NameStr(class->opcname), format_type_be(column->type),
							   format_type_be(class->opcintype));
	if (!column->certain)
		column->remedy = "Unless that is intended, drop the index and create it again without naming a class.";
	else if (OidIsValid(model) && model != ours)
		column->remedy = "Run fasthash_sync_opclasses() as a superuser, then create the index anew.";
	else
		column->remedy = "The type has no hash function of its own: use fastbtree or btree, or index a cast of the column.";
}

/* As read_column(), and note what is wrong with the column. */
static bool
examine_column(Oid index, int position, const FxMethod *method, FxColumn *column)
{
	if (!read_column(index, position, method, column))
		return false;

	examine_function(column);
	if (column->problem == NULL)
		examine_mirrored_equality(column);
	if (column->problem == NULL)
		examine_class(column);
	return true;
}

/* Is an index free of certain problems? */
bool
fx_has_right_equality(Relation index)
{
	FxColumn	column;

	for (int i = 0; examine_column(RelationGetRelid(index), i, fx_method_of(index), &column); i++)
	{
		if (column.problem != NULL && column.certain)
			return false;
	}
	return true;
}

/* Report certain problems at level and with code, and if asked warn of the others. */
static void
report_problems(Relation index, int level, int code, bool also_uncertain)
{
	FxColumn	column;

	for (int i = 0; examine_column(RelationGetRelid(index), i, fx_method_of(index), &column); i++)
	{
		if (column.problem == NULL || !(column.certain || also_uncertain))
			continue;

		ereport(column.certain ? level : WARNING,
				(errcode(column.certain && level == ERROR ? code : ERRCODE_WARNING),
				 errmsg("column %d of index \"%s\" does not compare values as their type does",
						i + 1, RelationGetRelationName(index)),
				 errdetail_internal("%s", column.problem),
				 errhint("%s", column.remedy)));
	}
}

/* Report, as an ERROR or a WARNING, that an index is or would be wrong. */
void
fx_check_equality(Relation index, int level)
{
	report_problems(index, level, ERRCODE_FEATURE_NOT_SUPPORTED, false);
}

/* Fail if an existing index has the wrong equality, and warn if it may have. */
void
fx_verify_equality(Relation index)
{
	report_problems(index, ERROR, ERRCODE_INDEX_CORRUPTED, true);
}

/* Add a row to result for each column of an index that has a problem. */
static void
list_problems(ReturnSetInfo *result, Oid index, const FxMethod *method)
{
	FxColumn	column;

	for (int i = 0; examine_column(index, i, method, &column); i++)
	{
		if (column.problem != NULL)
		{
			Datum		values[] = {
				ObjectIdGetDatum(index),
				Int32GetDatum(i + 1),
				ObjectIdGetDatum(column.type),
				BoolGetDatum(column.certain),
				CStringGetTextDatum(column.problem),
				CStringGetTextDatum(column.remedy)
			};
			bool		nulls[lengthof(values)] = {0};

			tuplestore_putvalues(result->setResult, result->setDesc, values, nulls);
		}
	}
}

/* List the columns, over all of our indexes, that a verify function would report. */
Datum
fasthash_suspect_indexes(PG_FUNCTION_ARGS)
{
	Relation	catalog = table_open(RelationRelationId, AccessShareLock);
	SysScanDesc scan = systable_beginscan(catalog, InvalidOid, false, NULL, 0, NULL);
	HeapTuple	tuple;

	InitMaterializedSRF(fcinfo, 0);
	while (HeapTupleIsValid(tuple = systable_getnext(scan)))
	{
		const FormData_pg_class *relation = (Form_pg_class) GETSTRUCT(tuple);
		const FxMethod *method = relation->relam < FirstNormalObjectId ? NULL :
		fx_method_named(get_am_name(relation->relam));

		CHECK_FOR_INTERRUPTS();
		if (method != NULL)
			list_problems((ReturnSetInfo *) fcinfo->resultinfo, relation->oid, method);
	}
	systable_endscan(scan);
	table_close(catalog, AccessShareLock);

	return (Datum) 0;
}

/*
 * Warn of each column that fasthash_suspect_indexes() lists for method: on any
 * type, or if that is valid on type alone.
 */
void
fx_warn_of_suspect_indexes(const FxMethod *method, Oid type)
{
	Relation	catalog = table_open(RelationRelationId, AccessShareLock);
	SysScanDesc scan = systable_beginscan(catalog, InvalidOid, false, NULL, 0, NULL);
	Oid			am = get_index_am_oid(method->name, false);
	HeapTuple	tuple;
	FxColumn	column;

	while (HeapTupleIsValid(tuple = systable_getnext(scan)))
	{
		const FormData_pg_class *index = (Form_pg_class) GETSTRUCT(tuple);

		CHECK_FOR_INTERRUPTS();
		for (int i = 0; index->relam == am && examine_column(index->oid, i, method, &column); i++)
		{
			if (column.problem != NULL && (!OidIsValid(type) || column.type == type))
				ereport(WARNING,
						(errmsg("column %d of index %s does not compare values as their type does", i + 1,
								quote_qualified_identifier(get_namespace_name(index->relnamespace),
														   NameStr(index->relname))),
						 errdetail_internal("%s", column.problem),
						 errhint("%s", column.remedy)));
		}
	}
	systable_endscan(scan);
	table_close(catalog, AccessShareLock);
}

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
#include "catalog/pg_am.h"
#include "catalog/pg_opclass.h"
#include "commands/defrem.h"
#include "funcapi.h"
#include "miscadmin.h"
#include "shared/method.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"
#include "utils/typcache.h"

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

/*
 * Does a value of type hold a name that is compared under a nondeterministic
 * collation?  Core hashes a name's bytes, whatever the collation.
 */
static bool
holds_collated_name(Oid type, Oid collation)
{
	bool		found = false;

	check_stack_depth();
	type = getBaseType(type);

	if (type == NAMEOID)
		return is_nondeterministic(collation);
	if (type_is_array(type))
		return holds_collated_name(get_element_type(type), collation);
	if (type_is_multirange(type))
		type = get_multirange_range(type);
	if (type_is_range(type))
		return holds_collated_name(get_range_subtype(type), get_range_collation(type));

	if (get_typtype(type) == TYPTYPE_COMPOSITE)
	{
		TupleDesc	fields = lookup_rowtype_tupdesc(type, -1);

		for (int i = 0; i < fields->natts && !found; i++)
		{
			const FormData_pg_attribute *field = TupleDescAttr(fields, i);

			found = !field->attisdropped &&
				holds_collated_name(field->atttypid, field->attcollation);
		}
		ReleaseTupleDesc(fields);
	}
	return found;
}

/* Note a class whose support function ignores a collation that "=" obeys. */
static void
examine_collation(FxColumn *column)
{
	Oid			input = column->class_form.opcintype;
	Oid			function = get_opfamily_proc(column->class_form.opcfamily, input, input, 1);

	switch (function)
	{
		case F_BTTEXT_PATTERN_CMP:
		case F_BTBPCHAR_PATTERN_CMP:
			if (!is_nondeterministic(column->collation))
				return;
			column->remedy = "Create the index with the default operator class, or with a deterministic collation.";
			break;
		case F_HASHNAME:
		case F_HASH_ARRAY:
		case F_HASH_RECORD:
		case F_HASH_RANGE:
		case F_HASH_MULTIRANGE:
			if (!holds_collated_name(function == F_HASHNAME ? NAMEOID : column->type,
									 column->collation))
				return;
			column->remedy = "Use type text in place of type name, or use fastbtree or btree.";
			break;
		default:
			return;
	}
	column->problem = psprintf("Operator class \"%s\" does not support the nondeterministic collation of these values.",
							   NameStr(column->class_form.opcname));
	column->certain = true;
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

	examine_collation(column);
	if (column->problem == NULL)
		examine_class(column);
	return true;
}

/* Report certain problems at level and with code, and if asked warn of the rest. */
static void
report_problems(Relation index, int level, int code, bool doubts)
{
	FxColumn	column;

	for (int i = 0; examine_column(RelationGetRelid(index), i, fx_method_of(index), &column); i++)
	{
		if (column.problem == NULL || !(column.certain || doubts))
			continue;

		ereport(column.certain ? level : WARNING,
				(errcode(column.certain && level == ERROR ? code : ERRCODE_WARNING),
				 errmsg("column %d of index \"%s\" does not compare values as their type does",
						i + 1, RelationGetRelationName(index)),
				 errdetail_internal("%s", column.problem),
				 errhint("%s", column.remedy)));
	}
}

/* Report, as an ERROR or a WARNING, that an index being built would be wrong. */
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

/*-------------------------------------------------------------------------
 *
 * advice_queries.c
 *	  Finding the statements and definitions that can reach an index's key.
 *
 * pg_stat_statements shows neither what a view does nor, by default, what a
 * function does.  So their definitions are read too, and those of rules and
 * policies, whether or not they have ever run.  A view, or a function that the
 * planner can inline, passes the key on, so its name counts as one of the table's.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/sysattr.h"
#include "access/table.h"
#include "access/transam.h"
#include "admin/advice.h"
#include "admin/advice_attempt.h"
#include "admin/advice_usage.h"
#include "admin/substitute.h"
#include "base/depend.h"
#include "catalog/objectaddress.h"
#include "catalog/pg_inherits.h"
#include "catalog/pg_language.h"
#include "catalog/pg_policy.h"
#include "catalog/pg_proc.h"
#include "catalog/pg_rewrite.h"
#include "catalog/pg_type.h"
#include "compat/compat.h"
#include "funcapi.h"
#include "miscadmin.h"
#include "optimizer/optimizer.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/hsearch.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/rel.h"
#include "utils/syscache.h"
#include "utils/typcache.h"

/* A recorded statement, or the definition of an object. */
typedef struct FxQueryText
{
	const char *source;			/* NULL if it could not be printed */
	const FxRecordedStatement *statement;	/* or NULL */
	ObjectAddress object;
	ObjectAddress passes_on;	/* the view or function to follow, if any */
	Oid			found_for;		/* the last index whose search has it */
} FxQueryText;

typedef struct FxWordEntry
{
	char		word[NAMEDATALEN];
	List	   *texts;			/* that have it */
} FxWordEntry;

/* The state of the search for one index. */
typedef struct FxSearch
{
	const FxWorkload *workload;
	Oid			index;
	FxKeyNames	names;
	List	   *objects;		/* ObjectAddresses that have the key */
	List	   *texts;			/* that name or depend on one of those */
	MemoryContext scratch;		/* for the tokens of one text */
} FxSearch;

/* The printing of one definition. */
typedef struct FxPrinting
{
	FxQueryText *(*print) (Oid);
	Oid			object;
	FxQueryText *result;
} FxPrinting;

static FxQueryText *
make_text(const char *source, Oid catalog, Oid object)
{
	FxQueryText *query = palloc0(sizeof(FxQueryText));

	query->source = source;
	ObjectAddressSet(query->object, catalog, object);
	return query;
}

/* Tokens take many times the room of their text.  So these last only until the next call. */
static FxTokens
tokens_of(const FxQueryText *query, MemoryContext scratch)
{
	MemoryContext caller = MemoryContextSwitchTo(scratch);
	FxTokens text;

	MemoryContextReset(scratch);
	text = fx_tokenize(query->source != NULL ? query->source : "");
	text.		incomplete |= query->source == NULL;

	MemoryContextSwitchTo(caller);

	return text;
}

/* Enter a text under each name in it. */
static void
enter_text(FxWorkload *workload, FxQueryText *query, MemoryContext scratch)
{
	FxTokens text = tokens_of(query, scratch);

	if (text.incomplete)
		workload->unreadable = lappend(workload->unreadable, query);
	for (int i = 0; i < text.count; i++)
	{
		FxWordEntry *entry;
		bool		found;

		if (!fx_token_is_name(&text.tokens[i]))
			continue;
		entry = hash_search(workload->words, text.tokens[i].text, HASH_ENTER, &found);
		if (!found)
			entry->texts = NIL;
		if (entry->texts == NIL || llast(entry->texts) != query)
			entry->texts = lappend(entry->texts, query);
	}
}

/* Enter the users' functions whose body is a string, on which no dependency is recorded. */
static void
enter_functions(FxWorkload *workload, MemoryContext scratch)
{
	Relation	catalog = table_open(ProcedureRelationId, AccessShareLock);
	ScanKeyData key;
	SysScanDesc scan;
	HeapTuple	tuple;

	ScanKeyInit(&key, Anum_pg_proc_oid, BTGreaterEqualStrategyNumber, F_OIDGE, ObjectIdGetDatum(FirstNormalObjectId));
	scan = systable_beginscan(catalog, ProcedureOidIndexId, true, NULL, 1, &key);
	while (HeapTupleIsValid(tuple = systable_getnext(scan)))
	{
		const FormData_pg_proc *form = (Form_pg_proc) GETSTRUCT(tuple);
		bool		isnull;
		Datum		source = heap_getattr(tuple, Anum_pg_proc_prosrc, RelationGetDescr(catalog), &isnull);
		FxQueryText *query;

		if (form->prolang == ClanguageId || form->prolang == INTERNALlanguageId)
			continue;
		query = make_text(TextDatumGetCString(source), ProcedureRelationId, form->oid);
		if (form->prolang == SQLlanguageId)
			query->passes_on = query->object;
		enter_text(workload, query, scratch);
	}
	systable_endscan(scan);
	table_close(catalog, AccessShareLock);
}

/* Read the recorded statements and the functions, once for all indexes. */
void
fx_read_queries(FxWorkload *workload)
{
	HASHCTL		control = {.keysize = NAMEDATALEN,.entrysize = sizeof(FxWordEntry),.hcxt = CurrentMemoryContext};
	MemoryContext scratch = AllocSetContextCreate(CurrentMemoryContext, "fasthash advice tokens", ALLOCSET_DEFAULT_SIZES);
	ListCell   *cell;

	workload->recording = fx_read_recording();
	workload->words = hash_create("fasthash advice words", 1024, &control, HASH_ELEM | HASH_STRINGS | HASH_CONTEXT);
	foreach(cell, workload->recording.statements)
	{
		const FxRecordedStatement *statement = lfirst(cell);
		FxQueryText *query = make_text(statement->text, InvalidOid, InvalidOid);

		query->statement = statement;
		enter_text(workload, query, scratch);
	}
	enter_functions(workload, scratch);
	MemoryContextDelete(scratch);
}

/* Note that a relation or a function has the key.  InvalidOid is passed over. */
static void
add_object(FxSearch *search, Oid catalog, Oid oid)
{
	ObjectAddress *object;
	ListCell   *cell;

	if (!OidIsValid(oid))
		return;
	foreach(cell, search->objects)
	{
		object = lfirst(cell);
		if (object->classId == catalog && object->objectId == oid)
			return;
	}
	object = palloc(sizeof(ObjectAddress));
	ObjectAddressSet(*object, catalog, oid);
	search->objects = lappend(search->objects, object);
}

static void
add_text(FxSearch *search, FxQueryText *query)
{
	if (query == NULL || query->found_for == search->index)
		return;
	query->found_for = search->index;
	search->texts = lappend(search->texts, query);
	add_object(search, query->passes_on.classId, query->passes_on.objectId);
}

/* Return a column of an object's row in its catalog, which is null if it has been dropped. */
static NullableDatum
catalog_value(Oid catalogid, Oid oid_index, Oid object, AttrNumber column)
{
	Relation	catalog = table_open(catalogid, AccessShareLock);
	NullableDatum datum = {.isnull = true};
	ScanKeyData key;
	SysScanDesc scan;
	HeapTuple	tuple;

	/* The OID is the first column of each catalog that has one. */
	ScanKeyInit(&key, 1, BTEqualStrategyNumber, F_OIDEQ, ObjectIdGetDatum(object));
	scan = systable_beginscan(catalog, oid_index, true, NULL, 1, &key);
	if (HeapTupleIsValid(tuple = systable_getnext(scan)))
		datum.value = heap_getattr(heap_copytuple(tuple), column, RelationGetDescr(catalog), &datum.isnull);
	systable_endscan(scan);
	table_close(catalog, AccessShareLock);

	return datum;
}

/* Print a rule, as a dump does.  A query on a materialized view does not reach our table. */
static FxQueryText *
rule_text(Oid rule)
{
	NullableDatum source = fx_call_nullable(pg_get_ruledef, ObjectIdGetDatum(rule), 0);
	NullableDatum relation = catalog_value(RewriteRelationId, RewriteOidIndexId, rule, Anum_pg_rewrite_ev_class);
	FxQueryText *query;

	if (source.isnull || relation.isnull)
		return NULL;
	query = make_text(TextDatumGetCString(source.value), RewriteRelationId, rule);
	if (get_rel_relkind(DatumGetObjectId(relation.value)) == RELKIND_VIEW)
		ObjectAddressSet(query->passes_on, RelationRelationId, DatumGetObjectId(relation.value));
	return query;
}

static FxQueryText *
function_text(Oid function)
{
	NullableDatum source = fx_call_nullable(pg_get_function_sqlbody, ObjectIdGetDatum(function), 0);
	FxQueryText *query;

	if (source.isnull)
		return NULL;
	query = make_text(TextDatumGetCString(source.value), ProcedureRelationId, function);
	query->passes_on = query->object;
	return query;
}

/* Print a policy's USING and WITH CHECK as conditions. */
static FxQueryText *
policy_text(Oid policy)
{
	static const AttrNumber columns[] = {Anum_pg_policy_polqual, Anum_pg_policy_polwithcheck};
	NullableDatum table = catalog_value(PolicyRelationId, PolicyOidIndexId, policy, Anum_pg_policy_polrelid);
	const char *source = "";

	for (int i = 0; i < (int) lengthof(columns) && !table.isnull; i++)
	{
		NullableDatum condition = catalog_value(PolicyRelationId, PolicyOidIndexId, policy, columns[i]);

		if (!condition.isnull)
			condition = fx_call_nullable(pg_get_expr, condition.value, table.value);
		if (!condition.isnull)
			source = psprintf("%s WHERE %s;", source, TextDatumGetCString(condition.value));
	}
	return make_text(source, PolicyRelationId, policy);
}

static void
run_printing(void *argument)
{
	FxPrinting *printing = argument;

	printing->result = printing->print(printing->object);
}

/*
 * Add the definitions in one catalog that depend on an object.  Printing one locks
 * all that it reads, and fails if any of that is dropped meanwhile.
 */
static void
add_dependents(FxSearch *search, const ObjectAddress *object, Oid catalog, FxQueryText *(*print) (Oid))
{
	List	   *dependents = fx_dependents_of(object->classId, object->objectId, catalog, DEPENDENCY_NORMAL);
	ListCell   *cell;

	/* There is a dependency for each column that is used. */
	list_sort(dependents, list_oid_cmp);
	list_deduplicate_oid(dependents);
	foreach(cell, dependents)
	{
		FxPrinting	printing = {.print = print,.object = lfirst_oid(cell)};

		if (fx_attempt_read(run_printing, &printing))
			add_text(search, printing.result);
		else if (!catalog_value(catalog, get_object_oid_index(catalog), printing.object, 1).isnull)
			add_text(search, make_text(NULL, catalog, printing.object));
	}
}

/* Add the texts that name an object or depend on it. */
static void
follow_object(FxSearch *search, const ObjectAddress *object)
{
	bool		is_relation = object->classId == RelationRelationId;
	char	   *name = is_relation ? get_rel_name(object->objectId) : get_func_name(object->objectId);
	const FxWordEntry *entry;
	ListCell   *cell;

	CHECK_FOR_INTERRUPTS();
	if (name == NULL)
		return;
	search->names.tables = lappend(search->names.tables, name);
	entry = hash_search(search->workload->words, name, HASH_FIND, NULL);
	foreach(cell, entry != NULL ? entry->texts : NIL)
		add_text(search, lfirst(cell));

	add_dependents(search, object, RewriteRelationId, rule_text);
	add_dependents(search, object, ProcedureRelationId, function_text);
	add_dependents(search, object, PolicyRelationId, policy_text);
}

/* Add a table, and those that it is a partition or a child of. */
static void
add_with_parents(FxSearch *search, Oid table)
{
	Relation	catalog = table_open(InheritsRelationId, AccessShareLock);
	ScanKeyData key;
	SysScanDesc scan;
	HeapTuple	tuple;

	check_stack_depth();
	add_object(search, RelationRelationId, table);
	ScanKeyInit(&key, Anum_pg_inherits_inhrelid, BTEqualStrategyNumber, F_OIDEQ, ObjectIdGetDatum(table));
	scan = systable_beginscan(catalog, InheritsRelidSeqnoIndexId, true, NULL, 1, &key);
	while (HeapTupleIsValid(tuple = systable_getnext(scan)))
		add_with_parents(search, ((Form_pg_inherits) GETSTRUCT(tuple))->inhparent);
	systable_endscan(scan);
	table_close(catalog, AccessShareLock);
}

/* Return a list of one name for each column that is a key or in the expression of one. */
static List *
key_columns(const FxCandidate *candidate)
{
	const FormData_pg_index *form = candidate->index->rd_index;
	Bitmapset  *numbers = NULL;
	List	   *columns = NIL;

	pull_varattnos((Node *) fx_stored_expressions(candidate->index), 1, &numbers);
	for (int i = 0; i < form->indnkeyatts; i++)
		numbers = bms_add_member(numbers, form->indkey.values[i] - FirstLowInvalidHeapAttributeNumber);
	for (int i = bms_next_member(numbers, -FirstLowInvalidHeapAttributeNumber); i >= 0; i = bms_next_member(numbers, i))
		columns = lappend(columns, list_make1(get_attname(form->indrelid,
														  (AttrNumber) (i + FirstLowInvalidHeapAttributeNumber),
														  false)));
	return columns;
}

/* Return the names of the columns of a function that returns a set, or else NIL. */
static List *
result_columns(Oid function)
{
	HeapTuple	tuple = SearchSysCacheCopy1(PROCOID, ObjectIdGetDatum(function));
	Form_pg_proc form = HeapTupleIsValid(tuple) ? (Form_pg_proc) GETSTRUCT(tuple) : NULL;
	List	   *names = NIL;
	TupleDesc	row;

	if (form == NULL || !form->proretset)
		return NIL;
	if (type_is_rowtype(form->prorettype) && form->prorettype != RECORDOID)
		row = lookup_rowtype_tupdesc_copy(getBaseType(form->prorettype), -1);
	else
		row = build_function_result_tupdesc_t(tuple);

	if (row == NULL)
	{
		const char *name = get_func_result_name(function);

		return list_make1(pstrdup(name != NULL ? name : NameStr(form->proname)));
	}
	for (int i = 0; i < row->natts; i++)
		names = lappend(names, NameStr(TupleDescAttr(row, i)->attname));
	return names;
}

/* A function's result can have a column of the key under any of its names, unless it has the usual one. */
static void
add_result_columns(FxKeyNames *names, Oid function)
{
	List	   *results = result_columns(function);
	ListCell   *cell;

	foreach(cell, names->columns)
	{
		if (!fx_has_name(results, linitial(lfirst(cell))))
			lfirst(cell) = list_concat(lfirst(cell), results);
	}
}

/* Add the names that views and functions give to the key's columns, at any depth. */
static void
add_lasting_aliases(FxSearch *search)
{
	bool		added;
	ListCell   *cell;

	foreach(cell, search->objects)
	{
		const ObjectAddress *object = lfirst(cell);

		if (object->classId == ProcedureRelationId)
			add_result_columns(&search->names, object->objectId);
	}
	do
	{
		CHECK_FOR_INTERRUPTS();
		added = false;
		foreach(cell, search->texts)
		{
			const FxQueryText *query = lfirst(cell);

			if (OidIsValid(query->passes_on.objectId))
				added |= fx_add_column_aliases(&search->names, tokens_of(query, search->scratch));
		}
	} while (added);
}

static void
count_statement(FxQueryEvidence *evidence, const FxKeyNames *names, const FxRecordedStatement *statement, FxTokens text)
{
	bool		large = statement->rows / Max(statement->calls, 1) >= FX_BULK_ROWS;

	evidence->statements++;
	evidence->calls += statement->calls;
	if (fx_writes_to(names, text, "into copy table"))
	{
		evidence->rows_inserted += statement->rows;
		evidence->rows_trickled += large ? 0 : statement->rows;
	}
	if (large && fx_writes_to(names, text, "into copy update"))
		evidence->rows_in_bulk += statement->rows;
}

/* Name a text for the user.  No part of a statement is shown, as it can hold values. */
static const char *
describe_text(const FxQueryText *query)
{
	const char *description;

	if (query->statement != NULL)
		return psprintf("statement with queryid " INT64_FORMAT, query->statement->queryid);
	description = getObjectDescription(OidIsValid(query->passes_on.objectId) ? &query->passes_on : &query->object, true);
	return description != NULL ? description : "definition of a dropped object";
}

/* Return a phrase that says why a text may need the candidate to be a btree, or NULL. */
static const char *
need_of_btree(const FxCandidate *candidate, const FxSearch *search, FxTokens text)
{
	MemoryContext caller;
	const char *use;

	if (text.incomplete)
		return "cannot be read in full, and may use it in any way";
	if (!FX_CORE_KNOWS_UNIQUE_METHODS && candidate->index->rd_index->indisunique && fx_upserts_without_columns(text))
		return "has ON CONFLICT without columns, which before PostgreSQL 18 can fail in a new session";

	caller = MemoryContextSwitchTo(search->scratch);
	use = fx_use_beyond_lookup(&search->names, text);
	MemoryContextSwitchTo(caller);

	return use;
}

/* Fill in what the texts of statements and definitions say about the candidate. */
void
fx_search_queries(FxCandidate *candidate)
{
	FxSearch	search = {.workload = candidate->workload,.index = RelationGetRelid(candidate->index)};
	FxQueryEvidence *evidence = &candidate->queries;
	ListCell   *cell;

	search.scratch = AllocSetContextCreate(CurrentMemoryContext, "fasthash advice tokens", ALLOCSET_DEFAULT_SIZES);
	search.names.columns = key_columns(candidate);
	add_with_parents(&search, RelationGetRelid(candidate->table));
	foreach(cell, candidate->parts)
		add_object(&search, RelationRelationId, RelationGetRelid(((FxIndexPart *) lfirst(cell))->table));

	/* The list grows meanwhile. */
	for (int i = 0; i < list_length(search.objects); i++)
		follow_object(&search, list_nth(search.objects, i));
	add_lasting_aliases(&search);
	foreach(cell, candidate->workload->unreadable)
		add_text(&search, lfirst(cell));

	foreach(cell, search.texts)
	{
		const FxQueryText *query = lfirst(cell);
		FxTokens text = tokens_of(query, search.scratch);
		const char *use = evidence->objection == NULL ? need_of_btree(candidate, &search, text) : NULL;

		if (use != NULL)
			evidence->objection = psprintf("The %s %s.", describe_text(query), use);
		if (query->statement != NULL)
			count_statement(evidence, &search.names, query->statement, text);
		else
			evidence->definitions++;
	}
	MemoryContextDelete(search.scratch);
}

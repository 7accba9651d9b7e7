/*-------------------------------------------------------------------------
 *
 * advice_statements.c
 *	  The commands that replace an index by a fasthash and back, a partition at a time.
 *
 * The user runs them later, with any search path.  So each name has its schema,
 * which for those that the server prints needs the caller to restrict the path.
 * Even then it prints built-in names bare, so a command with those sets the path.
 *
 * A concurrent build holds up no query or write, and if it gave up waiting for an
 * old transaction it would leave an invalid index.  So it gets no timeout from us.
 * Others queue behind each of the remaining commands, which therefore runs in a
 * transaction that has a lock_timeout of its own.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/reloptions.h"
#include "admin/advice.h"
#include "base/extension.h"
#include "base/method.h"
#include "commands/defrem.h"
#include "commands/tablespace.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/ruleutils.h"
#include "utils/syscache.h"

/* This is above the default deadlock_timeout, after which autovacuum gives way. */
#define LOCK_TIMEOUT	"2s"

#define SAFE_PATH		"search_path = pg_catalog, pg_temp"

/* A concurrent build cannot be in a transaction, so this placeholder keeps the user's path meanwhile. */
#define SAVED_PATH		"'fasthash_advice.search_path'"
#define COPY_SETTING(to, from) \
	"SELECT FROM pg_catalog.set_config(" to ", pg_catalog.current_setting(" from "), false)"

/* The name of a part's replacement, until it takes over the old name. */
static char *
new_name(const FxIndexPart *part, bool undo)
{
	return psprintf("fasthash_%s_%u", undo ? "undo" : "new", RelationGetRelid(part->index));
}

/* Qualify a name by the schema of a part. */
static char *
in_schema_of(const FxIndexPart *part, const char *name)
{
	return quote_qualified_identifier(get_namespace_name(RelationGetNamespace(part->index)), name);
}

/* Append a key column, counted from 0, with its collation if that is not the column's own. */
static void
append_key(StringInfo command, const FxIndexPart *part, int column)
{
	AttrNumber	attnum = part->index->rd_index->indkey.values[column];
	Oid			collation = part->index->rd_indcollation[column];
	Oid			implied = InvalidOid;

	if (attnum != 0)
	{
		const FormData_pg_attribute *attribute = TupleDescAttr(RelationGetDescr(part->table), attnum - 1);

		appendStringInfoString(command, quote_identifier(NameStr(attribute->attname)));
		implied = attribute->attcollation;
	}
	else
	{
		Datum		expression = DirectFunctionCall3(pg_get_indexdef_ext,
													 ObjectIdGetDatum(RelationGetRelid(part->index)),
													 Int32GetDatum(column + 1), BoolGetDatum(false));

		appendStringInfo(command, "(%s)", TextDatumGetCString(expression));
	}

	if (OidIsValid(collation) && collation != implied)
		appendStringInfo(command, " COLLATE %s", generate_collation_name(collation));
}

/* The predicate of a partial index, as it is stored and not simplified. */
static char *
predicate_of(const FxIndexPart *part)
{
	bool		isnull;
	Datum		predicate = SysCacheGetAttr(INDEXRELID, part->index->rd_indextuple, Anum_pg_index_indpred, &isnull);

	Assert(!isnull);
	return TextDatumGetCString(DirectFunctionCall2(pg_get_expr, predicate,
												   ObjectIdGetDatum(RelationGetRelid(part->table))));
}

/* Append the WITH clause that a part has now, if any. */
static void
append_options(StringInfo command, const FxIndexPart *part)
{
	HeapTuple	tuple = SearchSysCacheCopy1(RELOID, ObjectIdGetDatum(RelationGetRelid(part->index)));
	bool		isnull;
	Datum		stored;
	List	   *options;
	ListCell   *cell;

	if (!HeapTupleIsValid(tuple))
		elog(ERROR, "cache lookup failed for index %u", RelationGetRelid(part->index));
	stored = SysCacheGetAttr(RELOID, tuple, Anum_pg_class_reloptions, &isnull);
	options = isnull ? NIL : untransformRelOptions(stored);
	foreach(cell, options)
	{
		DefElem    *option = lfirst(cell);

		appendStringInfo(command, "%s%s = %s%s", cell == list_head(options) ? " WITH (" : ", ",
						 quote_identifier(option->defname), quote_literal_cstr(defGetString(option)),
						 lnext(options, cell) == NULL ? ")" : "");
	}
}

/*
 * The CREATE INDEX for a part's replacement, which leaves out its partitions.  To
 * undo, that is an index as the part is now: only one with default classes and
 * order, and no INCLUDE, is ever switched.
 */
static char *
create_command(const FxIndexPart *part, bool undo, bool write_buffer)
{
	const FormData_pg_index *form = part->index->rd_index;
	Oid			tablespace = part->index->rd_rel->reltablespace;
	StringInfoData command;

	initStringInfo(&command);
	appendStringInfo(&command, "CREATE %sINDEX %s%s ON %s%s USING %s (",
					 form->indisunique ? "UNIQUE " : "",
					 part->has_file ? "CONCURRENTLY " : "", new_name(part, undo),
					 part->has_file ? "" : "ONLY ", in_schema_of(part, RelationGetRelationName(part->table)),
					 undo ? get_am_name(part->index->rd_rel->relam) : "fasthash");
	for (int column = 0; column < form->indnkeyatts; column++)
	{
		append_key(&command, part, column);
		appendStringInfoString(&command, column + 1 < form->indnkeyatts ? ", " : ")");
	}

	if (form->indnullsnotdistinct)
		appendStringInfoString(&command, " NULLS NOT DISTINCT");
	if (undo)
		append_options(&command, part);
	else if (write_buffer)
		appendStringInfoString(&command, " WITH (write_buffer = on)");
	if (OidIsValid(tablespace))
		appendStringInfo(&command, " TABLESPACE %s", quote_identifier(get_tablespace_name(tablespace)));
	if (fx_is_partial(part->index))
		appendStringInfo(&command, " WHERE %s", predicate_of(part));

	return command.data;
}

static char *
attach_command(const FxIndexPart *part, bool undo)
{
	return psprintf("ALTER INDEX %s ATTACH PARTITION %s",
					in_schema_of(part->parent, new_name(part->parent, undo)), in_schema_of(part, new_name(part, undo)));
}

/* With the casts, no overload that somebody has added can match better. */
static char *
replace_command(const FxIndexPart *root, bool undo)
{
	FxExtension extension;

	if (!fx_find_extension(&extension))
		elog(ERROR, "fasthash_advice() does not belong to the extension");
	return psprintf("SELECT %s(%s::pg_catalog.regclass, %s::pg_catalog.regclass)",
					quote_qualified_identifier(get_namespace_name(extension.schema), "fasthash_replace_index"),
					quote_literal_cstr(in_schema_of(root, RelationGetRelationName(root->index))),
					quote_literal_cstr(in_schema_of(root, new_name(root, undo))));
}

static List *
append_with_timeout(List *commands, List *body)
{
	commands = list_concat(commands, list_make2("BEGIN", "SET LOCAL lock_timeout = '" LOCK_TIMEOUT "'"));
	return lappend(list_concat(commands, body), "COMMIT");
}

/* Has a part's CREATE INDEX an expression, a predicate or a collation? */
static bool
depends_on_path(const FxIndexPart *part)
{
	for (int column = 0; column < IndexRelationGetNumberOfKeyAttributes(part->index); column++)
	{
		AttrNumber	attnum = part->index->rd_index->indkey.values[column];

		if (attnum == 0 ||
			part->index->rd_indcollation[column] != TupleDescAttr(RelationGetDescr(part->table), attnum - 1)->attcollation)
			return true;
	}
	return fx_is_partial(part->index);
}

static List *
append_create(List *commands, const FxIndexPart *part, char *create)
{
	if (!part->has_file)
		return append_with_timeout(commands, depends_on_path(part) ? list_make2("SET LOCAL " SAFE_PATH, create) : list_make1(create));
	if (!depends_on_path(part))
		return lappend(commands, create);
	return list_concat(commands, list_make4(COPY_SETTING(SAVED_PATH, "'search_path'"), "SET " SAFE_PATH, create,
											COPY_SETTING("'search_path'", SAVED_PATH)));
}

static List *
list_commands(const FxCandidate *candidate, bool undo)
{
	List	   *commands = NIL;
	ListCell   *cell;

	foreach(cell, candidate->parts)
	{
		const FxIndexPart *part = lfirst(cell);

		commands = append_create(commands, part, create_command(part, undo, candidate->write_buffer));
	}

	/*
	 * A partitioned index becomes valid once its partitions are, so go bottom
	 * up.
	 */
	for (int i = list_length(candidate->parts) - 1; i > 0; i--)
		commands = append_with_timeout(commands, list_make1(attach_command(list_nth(candidate->parts, i), undo)));

	return append_with_timeout(commands, list_make1(replace_command(linitial(candidate->parts), undo)));
}

/* Return the commands that switch an index, as strings, in the order in which to run them. */
List *
fx_switch_statements(const FxCandidate *candidate)
{
	return list_commands(candidate, false);
}

/* Return the commands that bring the index back once it has been switched. */
List *
fx_undo_statements(const FxCandidate *candidate)
{
	return list_commands(candidate, true);
}

/*-------------------------------------------------------------------------
 *
 * advice_statements.c
 *	  The commands that replace an index by a fasthash, a partition at a time.
 *
 * The user runs them later, with any search path.  So each name has its schema,
 * which for those that the server prints needs the caller to restrict the path.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "admin/advice.h"
#include "base/extension.h"
#include "base/method.h"
#include "commands/tablespace.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/ruleutils.h"
#include "utils/syscache.h"

/* The name of a part's replacement, until it takes over the old name. */
static char *
new_name(const FxIndexPart *part)
{
	return psprintf("fasthash_new_%u", RelationGetRelid(part->index));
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

/* The CREATE INDEX for a part's replacement, which leaves out its partitions. */
static char *
create_command(const FxIndexPart *part, bool write_buffer)
{
	const FormData_pg_index *form = part->index->rd_index;
	Oid			tablespace = part->index->rd_rel->reltablespace;
	StringInfoData command;

	initStringInfo(&command);
	appendStringInfo(&command, "CREATE %sINDEX %s%s ON %s%s USING fasthash (",
					 form->indisunique ? "UNIQUE " : "",
					 part->has_file ? "CONCURRENTLY " : "", new_name(part),
					 part->has_file ? "" : "ONLY ", in_schema_of(part, RelationGetRelationName(part->table)));
	for (int column = 0; column < form->indnkeyatts; column++)
	{
		append_key(&command, part, column);
		appendStringInfoString(&command, column + 1 < form->indnkeyatts ? ", " : ")");
	}

	if (form->indnullsnotdistinct)
		appendStringInfoString(&command, " NULLS NOT DISTINCT");
	if (write_buffer)
		appendStringInfoString(&command, " WITH (write_buffer = on)");
	if (OidIsValid(tablespace))
		appendStringInfo(&command, " TABLESPACE %s", quote_identifier(get_tablespace_name(tablespace)));
	if (fx_is_partial(part->index))
		appendStringInfo(&command, " WHERE %s", predicate_of(part));

	return command.data;
}

static char *
attach_command(const FxIndexPart *part)
{
	return psprintf("ALTER INDEX %s ATTACH PARTITION %s",
					in_schema_of(part->parent, new_name(part->parent)), in_schema_of(part, new_name(part)));
}

/* With the casts, no overload that somebody has added can match better. */
static char *
replace_command(const FxIndexPart *root)
{
	FxExtension extension;

	if (!fx_find_extension(&extension))
		elog(ERROR, "fasthash_advice() does not belong to the extension");
	return psprintf("SELECT %s(%s::pg_catalog.regclass, %s::pg_catalog.regclass)",
					quote_qualified_identifier(get_namespace_name(extension.schema), "fasthash_replace_index"),
					quote_literal_cstr(in_schema_of(root, RelationGetRelationName(root->index))),
					quote_literal_cstr(in_schema_of(root, new_name(root))));
}

/* Return the commands, as strings, in the order in which to run them. */
List *
fx_switch_statements(const FxCandidate *candidate)
{
	List	   *commands = NIL;
	ListCell   *cell;

	foreach(cell, candidate->parts)
		commands = lappend(commands, create_command(lfirst(cell), candidate->write_buffer));

	/*
	 * A partitioned index becomes valid once its partitions are, so go bottom
	 * up.
	 */
	for (int i = list_length(candidate->parts) - 1; i > 0; i--)
		commands = lappend(commands, attach_command(list_nth(candidate->parts, i)));

	return lappend(commands, replace_command(linitial(candidate->parts)));
}

/*-------------------------------------------------------------------------
 *
 * advice_usage.c
 *	  Whether a text may use an index's key for more than a lookup.
 *
 * A stored query cannot be analyzed: its search path is unknown, and analysis
 * runs input functions and the checks of domains.  So this goes by names.  In a
 * text that names the table, a name of a key column is taken for that column
 * unless it clearly belongs to another table.  In a condition it is taken for a
 * range unless it clearly is an operand of "=".
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/stratnum.h"
#include "access/table.h"
#include "admin/advice_usage.h"
#include "catalog/pg_class.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"

typedef enum FxUse
{
	FX_USE_NONE,				/* it is only read or written */
	FX_USE_EQUALITY,
	FX_USE_RANGE,				/* or any other condition */
	FX_USE_EXTREME,
	FX_USE_SORT
} FxUse;

static const char *const use_phrases[] = {
	[FX_USE_RANGE] = "may search it by more than equality",
	[FX_USE_EXTREME] = "may take its min or max",
	[FX_USE_SORT] = "may sort or group by it"
};

bool
fx_has_name(const List *names, const char *name)
{
	ListCell   *cell;

	foreach(cell, names)
	{
		if (strcmp(lfirst(cell), name) == 0)
			return true;
	}
	return false;
}

static bool
is_one_of(const FxToken *token, const List *names)
{
	return fx_token_is_name(token) && fx_has_name(names, token->text);
}

/* Does a query start after this token, which is a "(" or an END? */
static bool
opens_query(const FxToken *open)
{
	return open->kind == FX_TOKEN_END || fx_token_in(open + 1, "select with insert update delete merge table");
}

/* Return the first token of the qualified name that ends with this one. */
static const FxToken *
start_of_name(const FxToken *token)
{
	while (fx_token_in(token - 1, ".") && fx_token_is_name(token - 2))
		token -= 2;
	return token;
}

/* Is there a table of this name, and has each relation of this name the column? */
static bool
is_table_with(const char *name, const char *column)
{
	Relation	catalog = table_open(RelationRelationId, AccessShareLock);
	int			tables = 0;
	int			others = 0;
	NameData	relname;
	ScanKeyData key;
	SysScanDesc scan;
	HeapTuple	tuple;

	namestrcpy(&relname, name);
	ScanKeyInit(&key, Anum_pg_class_relname, BTEqualStrategyNumber, F_NAMEEQ, NameGetDatum(&relname));
	scan = systable_beginscan(catalog, ClassNameNspIndexId, true, NULL, 1, &key);
	while (HeapTupleIsValid(tuple = systable_getnext(scan)))
	{
		const FormData_pg_class *form = (Form_pg_class) GETSTRUCT(tuple);

		if ((form->relkind == RELKIND_RELATION || form->relkind == RELKIND_PARTITIONED_TABLE) &&
			get_attnum(form->oid, column) != InvalidAttrNumber)
			tables++;
		else
			others++;
	}
	systable_endscan(scan);
	table_close(catalog, AccessShareLock);

	return tables > 0 && others == 0;
}

/* Does a token name a table that is not ours and has the column, and no WITH query? */
static bool
is_other_table(const FxKeyNames *names, FxTokens text, const FxToken *table, const char *column)
{
	if (!fx_token_is_name(table) || is_one_of(table, names->tables))
		return false;
	for (const FxToken *token = text.tokens; token < text.tokens + text.count; token++)
	{
		if (fx_token_is_name(token) && fx_token_in(token + 1, "as") &&
			fx_token_in(token + 2, "( materialized not") && strcmp(token->text, table->text) == 0)
			return false;
	}
	return is_table_with(table->text, column);
}

/* Does the qualifier of a column stand for another table, wherever it is declared? */
static bool
qualifier_is_other(const FxKeyNames *names, FxTokens text, const FxToken *column)
{
	const FxToken *qualifier = column - 2;
	bool		declared = false;

	for (const FxToken *token = text.tokens; token < text.tokens + text.count; token++)
	{
		const FxToken *table;

		if (!fx_token_is_name(token) || strcmp(token->text, qualifier->text) != 0 || fx_token_in(token + 1, "."))
			continue;
		table = fx_token_in(token - 1, "as") ? token - 2 :
			fx_token_in(token - 1, "from join update into only using , . (") ? token : token - 1;
		if (!is_other_table(names, text, table, column->text))
			return false;
		declared = true;
	}
	return declared;
}

/* Does the innermost query around a column read another table that has it, and not ours? */
static bool
query_is_of_other(const FxKeyNames *names, FxTokens text, const FxToken *column)
{
	const FxToken *open = &text.tokens[column->open];
	const FxToken *table = NULL;

	while (!opens_query(open))
		open = &text.tokens[open->open];
	for (const FxToken *token = open + 1; token < &text.tokens[open->close]; token++)
	{
		if (is_one_of(token, names->tables) || fx_token_in(token, "union intersect except"))
			return false;
		if (table == NULL && &text.tokens[token->open] == open && token->clause == FX_CLAUSE_FROM &&
			fx_token_in(token, "from"))
			table = fx_token_in(token + 2, ".") ? token + 3 : token + 1;
	}
	return table != NULL && is_other_table(names, text, table, column->text);
}

static bool
belongs_to_other(const FxKeyNames *names, FxTokens text, const FxToken *column)
{
	if (!fx_token_in(column - 1, "."))
		return query_is_of_other(names, text, column);
	return fx_token_is_name(column - 2) && qualifier_is_other(names, text, column);
}

/* Is it a comparison that a btree might serve and a fasthash cannot? */
static bool
is_inequality(const FxToken *token)
{
	if (token->kind != FX_TOKEN_SYMBOL)
		return fx_token_in(token, "between like ilike similar");
	return strpbrk(token->text, "<>~^@&") != NULL && !fx_token_in(token, "<> -> ->> #> #>> =>");
}

/* Return the last token of an operand, past its casts, collations and fields of JSON. */
static const FxToken *
end_of_operand(const FxToken *token)
{
	while (fx_token_in(token + 1, ":: collate . -> ->> #> #>>") && token[2].kind != FX_TOKEN_END &&
		   token[2].kind != FX_TOKEN_SYMBOL)
		token += 2;
	return token;
}

/* Tell how a column is used, by what stands around it, or around the parentheses that it is in. */
static FxUse
use_at(FxTokens text, const FxToken *column)
{
	const FxToken *first = start_of_name(column);
	const FxToken *last = column;

	if (column->clause == FX_CLAUSE_SORT)
		return FX_USE_SORT;
	for (;;)
	{
		const FxToken *open = &text.tokens[first->open];
		const FxToken *after = end_of_operand(last) + 1;

		if (is_inequality(first - 1) || is_inequality(after))
			return FX_USE_RANGE;
		if (fx_token_in(first - 1, "=") || fx_token_in(after, "= in") ||
			(fx_token_in(after, "is") && fx_token_in(after + 1, "null")))
			return column->clause == FX_CLAUSE_CONDITION ? FX_USE_EQUALITY : FX_USE_NONE;
		if (fx_token_in(after, "<> !=") || (fx_token_in(after, "is") && fx_token_in(after + 1, "not")))
			return FX_USE_NONE;
		if (opens_query(open) || fx_token_in(first - 1, "and or not") || fx_token_in(after, "and or is"))
			return column->clause == FX_CLAUSE_CONDITION ? FX_USE_RANGE : FX_USE_NONE;
		if (fx_token_is_name(open - 1) && (strcmp(open[-1].text, "min") == 0 || strcmp(open[-1].text, "max") == 0))
			return FX_USE_EXTREME;

		/* Go on with the call of a function, or the row, that it is part of. */
		first = fx_token_is_name(open - 1) && !fx_token_in(open - 1, "and or not where on having between like") ?
			start_of_name(open - 1) : open;
		last = &text.tokens[open->close];
		if (last->kind == FX_TOKEN_END)
			last--;
	}
}

/* Can two names, each with or without a qualifier, be the same column? */
static bool
may_be_same(const FxToken *a, const FxToken *b)
{
	return fx_token_is_name(a) && fx_token_is_name(b) && strcmp(a->text, b->text) == 0 &&
		(!fx_token_in(a - 1, ".") || !fx_token_in(b - 1, ".") || strcmp(a[-2].text, b[-2].text) == 0);
}

static bool
is_in_using(FxTokens text, const FxToken *column)
{
	return column->clause == FX_CLAUSE_FROM && text.tokens[column->open].kind != FX_TOKEN_END &&
				fx_token_in(&text.tokens[column->open - 1], "using");
}

/* Is a column joined to one that the text sorts by?  A merge join can then supply that order. */
static bool
is_joined_to_sorted(FxTokens text, const FxToken *column)
{
	const FxToken *first = start_of_name(column);
	const FxToken *other;

	if (is_in_using(text, column))
		other = column;
	else if (column->clause == FX_CLAUSE_CONDITION && fx_token_in(first - 1, "="))
		other = first - 2;
	else if (column->clause == FX_CLAUSE_CONDITION && fx_token_in(column + 1, "="))
	{
		for (other = column + 2; fx_token_is_name(other) && fx_token_in(other + 1, ".");)
			other += 2;
	}
	else
		return false;

	for (const FxToken *token = text.tokens; token < text.tokens + text.count; token++)
	{
		if (token->clause == FX_CLAUSE_SORT && may_be_same(token, other))
			return true;
	}
	return false;
}

/*
 * Add to the names of each column those that a text gives it, or an expression on
 * it, in the list of a SELECT.  So does the alias of a function in FROM, if that
 * returns one column.  Returns whether there was a new name.
 */
bool
fx_add_column_aliases(FxKeyNames *names, FxTokens text)
{
	bool		added = false;
	ListCell   *cell;

	foreach(cell, names->columns)
	{
		for (const FxToken *token = text.tokens; token < text.tokens + text.count; token++)
		{
			const FxToken *alias = token;

			if (token->clause == FX_CLAUSE_FROM && is_one_of(token, names->tables) && fx_token_in(token + 1, "("))
				alias = &text.tokens[token[1].close];
			else if (token->clause != FX_CLAUSE_OUTPUT || !is_one_of(token, lfirst(cell)))
				continue;
			while (!opens_query(&text.tokens[alias->open]) && alias->kind != FX_TOKEN_END)
				alias = &text.tokens[text.tokens[alias->open].close];
			alias = end_of_operand(alias) + 1;
			if (fx_token_in(alias, "as"))
				alias++;
			else if (fx_token_in(alias, "from into where order group limit join on"))
				continue;
			if (fx_token_is_name(alias) && !is_one_of(alias, lfirst(cell)))
			{
				lfirst(cell) = lappend(lfirst(cell), pstrdup(alias->text));
				added = true;
			}
		}
	}
	return added;
}

/* Is this the "(" of a list that renames the columns of a table, a subquery or a WITH query? */
static bool
opens_column_aliases(const FxKeyNames *names, FxTokens text, const FxToken *token)
{
	const FxToken *source;
	const FxToken *inner;

	if (!fx_token_in(token, "(") || !fx_token_is_name(token - 1) || opens_query(token))
		return false;
	if (token->clause == FX_CLAUSE_WITH)
		return fx_token_in(&text.tokens[token->close] + 1, "as");
	if (token->clause != FX_CLAUSE_FROM || fx_token_in(token - 1, "using join"))
		return false;

	source = fx_token_in(token - 2, "as") ? token - 3 : token - 2;
	if (!fx_token_in(source, ")"))
		return is_one_of(source, names->tables);

	/* Look inside a subquery, and then at the name of a function. */
	for (inner = source - 1; inner->open != source->open && inner->kind != FX_TOKEN_END; inner--)
	{
		if (is_one_of(inner, names->tables))
			return true;
	}
	return is_one_of(inner - 1, names->tables);
}

/* Does a text reach columns without their names, in a way that can hide a use of the key? */
static const char *
use_without_name(const FxKeyNames *names, FxTokens text, bool selected)
{
	bool		by_position = false;

	for (const FxToken *token = text.tokens; token < text.tokens + text.count; token++)
	{
		if (token->kind == FX_TOKEN_END)
			continue;
		if (opens_column_aliases(names, text, token))
			return "renames columns in a way that the advice cannot follow";
		if (token->clause == FX_CLAUSE_SORT && fx_token_in(token, "by ,") &&
			(token[1].kind == FX_TOKEN_END || fx_token_in(token + 1, "%")))
			return "sorts by a column that is chosen when it runs";
		if (token->clause == FX_CLAUSE_SORT && token->kind == FX_TOKEN_NUMBER && fx_token_in(token - 1, "by , ("))
			by_position = true;
		if (fx_token_in(token, "table") || (fx_token_in(token, "*") && fx_token_in(token - 1, "select distinct all , .")))
			selected = true;
	}
	return by_position && selected ? use_phrases[FX_USE_SORT] : NULL;
}

/* May a query of the text read several relations, or be merged with one that reads another? */
static bool
has_join(FxTokens text)
{
	bool		updates = false;

	for (const FxToken *token = text.tokens; token < text.tokens + text.count; token++)
	{
		updates = token->kind != FX_TOKEN_END && (updates || fx_token_in(token, "update"));
		if (token->clause == FX_CLAUSE_FROM &&
			(updates || fx_token_in(token, "join using") || (fx_token_in(token, ",") && opens_query(&text.tokens[token->open]))))
			return true;
		if (token->clause == FX_CLAUSE_CONDITION && fx_token_in(token, "(") && opens_query(token))
			return true;
	}
	return false;
}

static const char *
qualifier_of(const FxToken *column)
{
	return fx_token_in(column - 1, ".") ? column[-2].text : "";
}

static bool
continues_condition(const FxToken *token)
{
	return token->clause == FX_CLAUSE_CONDITION &&
		!fx_token_in(token, "and or where on having order group limit offset fetch for left right inner full cross union");
}

/*
 * In a text with a join, may an equality compare a column with another relation's?
 * Then ours can be scanned first, without that value.
 */
static bool
may_be_join_condition(const FxKeyNames *names, const FxToken *column)
{
	const FxToken *token = column;

	while (continues_condition(token - 1))
		token--;
	for (; continues_condition(token); token++)
	{
		bool		is_key = false;
		ListCell   *cell;

		if (!fx_token_is_name(token) || fx_token_in(token + 1, "( .") || fx_token_in(token - 1, ":: collate") ||
			fx_token_in(token, "is null true false array collate"))
			continue;
		foreach(cell, names->columns)
			is_key |= is_one_of(token, lfirst(cell));
		if (!is_key || strcmp(qualifier_of(token), qualifier_of(column)) != 0)
			return true;
	}
	return fx_token_in(token, "select with table");
}

/* May a text search by a column of the key, and not surely give each a value, under one qualifier? */
static bool
gives_only_some(const FxKeyNames *names, FxTokens text)
{
	bool		joins = has_join(text);
	const char *qualifier = "";
	bool		searched = false;
	bool		all_given = true;
	ListCell   *cell;

	foreach(cell, names->columns)
	{
		bool		given = false;

		for (const FxToken *token = text.tokens; token < text.tokens + text.count; token++)
		{
			CHECK_FOR_INTERRUPTS();
			if (!is_one_of(token, lfirst(cell)) || fx_token_in(token + 1, "."))
				continue;
			searched |= is_in_using(text, token);
			if (use_at(text, token) != FX_USE_EQUALITY || belongs_to_other(names, text, token))
				continue;
			searched = true;
			if (joins && may_be_join_condition(names, token))
				continue;
			if (*qualifier == '\0')
				qualifier = qualifier_of(token);
			given |= !fx_token_in(token - 1, ".") || strcmp(qualifier, qualifier_of(token)) == 0;
		}
		all_given &= given;
	}
	return searched && !all_given;
}

/*
 * Return a phrase that says what a text may do with the key that a fasthash could
 * not serve, or NULL.  The text names one of the tables.
 */
const char *
fx_use_beyond_lookup(const FxKeyNames *key, FxTokens text)
{
	FxKeyNames	names = {.tables = key->tables};
	bool		selected = false;
	ListCell   *cell;

	foreach(cell, key->columns)
		names.columns = lappend(names.columns, list_copy(lfirst(cell)));
	while (fx_add_column_aliases(&names, text))
		CHECK_FOR_INTERRUPTS();

	foreach(cell, names.columns)
	{
		for (const FxToken *token = text.tokens; token < text.tokens + text.count; token++)
		{
			FxUse		use;

			CHECK_FOR_INTERRUPTS();
			if (!is_one_of(token, lfirst(cell)) || fx_token_in(token + 1, "."))
				continue;
			use = is_joined_to_sorted(text, token) ? FX_USE_SORT : use_at(text, token);
			selected |= token->clause == FX_CLAUSE_OUTPUT;
			if (use > FX_USE_EQUALITY && !belongs_to_other(&names, text, token))
				return use_phrases[use];
		}
	}
	if (list_length(names.columns) > 1 && gives_only_some(&names, text))
		return "may give only some of its columns";
	return use_without_name(&names, text, selected);
}

/* Has a text an ON CONFLICT that no list of columns follows? */
bool
fx_upserts_without_columns(FxTokens text)
{
	for (const FxToken *token = text.tokens; token < text.tokens + text.count; token++)
	{
		if (fx_token_in(token, "conflict") && fx_token_in(token - 1, "on") && !fx_token_in(token + 1, "("))
			return true;
	}
	return false;
}

/* Does one of the tables follow one of these keywords, as in INTO t or COPY t FROM? */
bool
fx_writes_to(const FxKeyNames *names, FxTokens text, const char *commands)
{
	for (const FxToken *token = text.tokens; token < text.tokens + text.count; token++)
	{
		const FxToken *command;
		const FxToken *next = token + 1;

		if (!is_one_of(token, names->tables))
			continue;
		command = start_of_name(token) - 1;
		if (fx_token_in(next, "("))
			next = &text.tokens[next->close] + 1;
		if (fx_token_in(command, commands) && !(fx_token_in(command, "copy") && fx_token_in(next, "to")) &&
			!(fx_token_in(command, "table") && !fx_token_in(next, "as")))
			return true;
	}
	return false;
}

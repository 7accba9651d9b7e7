/*-------------------------------------------------------------------------
 *
 * advice_recorded.c
 *	  Reading pg_stat_statements.
 *
 * Its functions are found as members of the extension and called as the caller,
 * so they hide the texts that the caller may not see.  Their columns are found by
 * name, as each version has others.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "admin/advice_attempt.h"
#include "admin/advice_recorded.h"
#include "base/depend.h"
#include "catalog/pg_extension.h"
#include "catalog/pg_language.h"
#include "catalog/pg_proc.h"
#include "catalog/pg_type.h"
#include "commands/extension.h"
#include "compat/compat.h"
#include "executor/spi.h"
#include "funcapi.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/guc.h"
#include "utils/syscache.h"
#include "utils/timestamp.h"
#include "utils/tuplestore.h"

/* The rows that a function has returned. */
typedef struct FxResult
{
	ExprContext *context;
	Tuplestorestate *rows;
	TupleTableSlot *row;
} FxResult;

/* The extension's functions, and what they have shown. */
typedef struct FxReading
{
	Oid			statements;
	Oid			info;
	FxRecording recording;
} FxReading;

/*
 * Return the extension's function of this name, or InvalidOid.  Only one in C that
 * a superuser owns is sure to be no other role's code.
 */
static Oid
member_function(Oid extension, const char *name, int nargs)
{
	ListCell   *cell;

	foreach(cell, fx_dependents_of(ExtensionRelationId, extension, ProcedureRelationId, DEPENDENCY_EXTENSION))
	{
		HeapTuple	tuple = SearchSysCacheCopy1(PROCOID, ObjectIdGetDatum(lfirst_oid(cell)));
		const FormData_pg_proc *form = HeapTupleIsValid(tuple) ? (Form_pg_proc) GETSTRUCT(tuple) : NULL;

		if (form != NULL && strcmp(NameStr(form->proname), name) == 0 && form->pronargs == nargs &&
			form->prolang == ClanguageId && superuser_arg(form->proowner))
			return form->oid;
	}
	return InvalidOid;
}

static FxResult
call_function(Oid function, List *arguments, bool returns_set)
{
	FuncExpr   *call = makeFuncExpr(function, RECORDOID, arguments, InvalidOid, InvalidOid, COERCE_EXPLICIT_CALL);
	FxResult	result = {.context = CreateStandaloneExprContext()};
	TupleDesc	columns;

	call->funcretset = returns_set;
	columns = get_expr_result_tupdesc((Node *) call, false);
	result.rows = ExecMakeTableFunctionResult(ExecInitTableFunctionResult((Expr *) call, result.context, NULL),
											  result.context,
											  AllocSetContextCreate(CurrentMemoryContext, "fasthash advice arguments",
																	ALLOCSET_SMALL_SIZES),
											  columns, false);
	result.row = MakeSingleTupleTableSlot(columns, &TTSOpsMinimalTuple);

	return result;
}

/* Go to the next row.  After the last, release the result and return false. */
static bool
next_row(FxResult *result)
{
	if (tuplestore_gettupleslot(result->rows, true, false, result->row))
		return true;
	ExecDropSingleTupleTableSlot(result->row);
	tuplestore_end(result->rows);
	FreeExprContext(result->context, true);
	return false;
}

static NullableDatum
column(const FxResult *result, const char *name, Oid type)
{
	int			number = SPI_fnumber(result->row->tts_tupleDescriptor, name);
	NullableDatum datum;

	if (number <= 0 || SPI_gettypeid(result->row->tts_tupleDescriptor, number) != type)
		elog(ERROR, "pg_stat_statements has no column \"%s\" of type %s", name, format_type_be(type));
	datum.value = slot_getattr(result->row, number, &datum.isnull);
	return datum;
}

static void
read_statements(FxRecording *recording, Oid function)
{
	FxResult	result = call_function(function, list_make1(makeBoolConst(true, false)), true);
	bool		has_ages = SPI_fnumber(result.row->tts_tupleDescriptor, "stats_since") > 0;

	while (next_row(&result))
	{
		NullableDatum queryid = column(&result, "queryid", INT8OID);
		NullableDatum query = column(&result, "query", TEXTOID);
		FxRecordedStatement *statement;

		if (DatumGetObjectId(column(&result, "dbid", OIDOID).value) != MyDatabaseId)
			continue;

		/* The reset of one database shows only in the ages of its statements. */
		if (has_ages)
		{
			TimestampTz since = DatumGetTimestampTz(column(&result, "stats_since", TIMESTAMPTZOID).value);

			if (recording->since == 0 || since < recording->since)
				recording->since = since;
		}
		if (queryid.isnull || query.isnull)
		{
			recording->hidden++;
			continue;
		}
		statement = palloc(sizeof(FxRecordedStatement));
		statement->queryid = DatumGetInt64(queryid.value);
		statement->text = TextDatumGetCString(query.value);
		statement->calls = DatumGetInt64(column(&result, "calls", INT8OID).value);
		statement->rows = DatumGetInt64(column(&result, "rows", INT8OID).value);
		recording->statements = lappend(recording->statements, statement);
	}
}

static void
read_info(FxRecording *recording, Oid function)
{
	FxResult	result = call_function(function, NIL, false);

	while (next_row(&result))
	{
		TimestampTz reset = DatumGetTimestampTz(column(&result, "stats_reset", TIMESTAMPTZOID).value);

		recording->evictions = DatumGetInt64(column(&result, "dealloc", INT8OID).value);
		recording->since = Max(recording->since, reset);
	}
}

/* This fails if a text of any database cannot be converted to our encoding. */
static void
read_all(void *argument)
{
	FxReading  *reading = argument;

	/* In this order, an eviction or a reset between the two is noticed. */
	read_statements(&reading->recording, reading->statements);
	read_info(&reading->recording, reading->info);
	reading->recording.tracks_utility = strcmp(GetConfigOption("pg_stat_statements.track_utility", false, false), "on") == 0;
}

/* The library defines its settings only if it is preloaded.  Otherwise one can be a placeholder. */
static bool
is_recording(void)
{
	const char *name = "pg_stat_statements.track";
	const char *track = GetConfigOption(name, true, false);

	return track != NULL && (GetConfigOptionFlags(name, false) & GUC_CUSTOM_PLACEHOLDER) == 0 &&
		strcmp(track, "none") != 0;
}

/* Return what pg_stat_statements shows the caller of this database, or why it shows nothing. */
FxRecording
fx_read_recording(void)
{
	FxRecording recording = {0};
	Oid			extension = get_extension_oid("pg_stat_statements", true);
	Oid			statements;
	Oid			info;

	if (!OidIsValid(extension))
		return (FxRecording)
	{
		.unavailable = "pg_stat_statements is not installed in this database."
	};

	statements = member_function(extension, "pg_stat_statements", 1);
	info = member_function(extension, "pg_stat_statements_info", 0);
	if (!is_recording())
		recording.unavailable = "pg_stat_statements is not preloaded, or tracks nothing.";
	else if (!OidIsValid(statements) || !OidIsValid(info))
		recording.unavailable = "pg_stat_statements is older than 1.9, or its functions are not a superuser's own.";
	else if (fx_function_aclcheck(statements, GetUserId(), ACL_EXECUTE) != ACLCHECK_OK ||
			 fx_function_aclcheck(info, GetUserId(), ACL_EXECUTE) != ACLCHECK_OK)
		recording.unavailable = "You may not call the functions of pg_stat_statements.";
	else
	{
		FxReading	reading = {.statements = statements,.info = info};

		if (fx_attempt_read(read_all, &reading))
			return reading.recording;
		recording.unavailable = "pg_stat_statements cannot be read, as when a text of another database does not fit this one's encoding.";
	}
	return recording;
}

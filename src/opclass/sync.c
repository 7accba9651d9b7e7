/*-------------------------------------------------------------------------
 *
 * sync.c
 *	  fasthash_sync_opclasses().
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "base/role.h"
#include "catalog/pg_opclass.h"
#include "commands/extension.h"
#include "funcapi.h"
#include "miscadmin.h"
#include "opclass/mirror.h"
#include "tcop/utility.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/regproc.h"
#include "utils/tuplestore.h"

PG_FUNCTION_INFO_V1(fasthash_sync_opclasses);

/* Name an addition as a command that declares it would. */
static char *
describe_addition(const FxAddition *addition)
{
	const FxOpMember *member = addition->member;
	char	   *name = quote_qualified_identifier(get_namespace_name(addition->object.schema),
												  NameStr(addition->object.name));

	if (member == NULL)
		return name;
	if (!member->is_function)
		return psprintf("OPERATOR %d %s in %s", member->number, format_operator(member->object), name);
	return psprintf("FUNCTION %d (%s, %s) %s in %s", member->number, format_type_be(member->left),
					format_type_be(member->right), format_procedure(member->object), name);
}

static void
put_addition(ReturnSetInfo *result, const FxMethod *method, const FxAddition *addition)
{
	const char *kind = addition->member != NULL ? "member" :
	addition->object.address.classId == OperatorClassRelationId ? "class" : "family";
	Datum		values[] = {
		CStringGetTextDatum(method->name),
		CStringGetTextDatum(kind),
		CStringGetTextDatum(describe_addition(addition))
	};
	bool		nulls[lengthof(values)] = {false};

	tuplestore_putvalues(result->setResult, result->setDesc, values, nulls);
}

/* Mirror each family of the method's model, and add a row to result for each addition. */
static void
mirror_families(ReturnSetInfo *result, const FxMirrors *mirrors, bool core_only)
{
	ListCell   *family;
	ListCell   *addition;

	foreach(family, fx_families_of(mirrors->method->model))
	{
		CHECK_FOR_INTERRUPTS();
		if (core_only && lfirst_oid(family) >= FirstNormalObjectId)
			break;
		foreach(addition, fx_mirror_family(mirrors, lfirst_oid(family), core_only))
			put_addition(result, mirrors->method, lfirst(addition));
	}
}

/* EXECUTE on this function is all the privilege that it needs. */
Datum
fasthash_sync_opclasses(PG_FUNCTION_ARGS)
{
	bool		core_only = PG_GETARG_BOOL(0);
	const FxMethod *method;
	FxMirrors	mirrors;
	FxSavedRole caller;

	PreventCommandIfReadOnly("fasthash_sync_opclasses()");
	PreventCommandIfParallelMode("fasthash_sync_opclasses()");
	InitMaterializedSRF(fcinfo, 0);

	/*
	 * With no other schema on the search path, the names that we return have
	 * theirs.
	 */
	fx_role_switch_restricted(&caller, GetUserId());

	for (int i = 0; (method = fx_method_at(i)) != NULL; i++)
	{
		bool		in_script;

		if (!fx_find_mirrors(method, &mirrors))
			elog(ERROR, "access method \"%s\" does not belong to the extension", method->name);

		/*
		 * Our scripts add only built-in classes, but mend and check all that
		 * exists.
		 */
		in_script = creating_extension && CurrentExtensionObject == mirrors.extension.oid;
		if (in_script || !core_only)
			fx_link_all_mirrors(&mirrors);
		mirror_families((ReturnSetInfo *) fcinfo->resultinfo, &mirrors, core_only);
		if (in_script)
			fx_warn_of_suspect_indexes(method, InvalidOid);
	}
	fx_role_restore(&caller);

	return (Datum) 0;
}

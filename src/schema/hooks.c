/*-------------------------------------------------------------------------
 *
 * hooks.c
 *	  Seeing the commands that change a schema, and the indexes that they make.
 *
 * The utility hook sees each command, and each that another expands to, but only
 * once the library is loaded.  The extension's event trigger loads it, and stands
 * in for the hook on the command that is then under way.
 *
 * The object access hook needs no such help, since making one of our indexes
 * calls its method's handler first.  Unlike a build, it also sees partitioned
 * indexes, and those that take over another's file.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/transam.h"
#include "access/xact.h"
#include "catalog/objectaccess.h"
#include "commands/event_trigger.h"
#include "miscadmin.h"
#include "schema/hooks.h"
#include "schema/mirror.h"
#include "schema/restore.h"
#include "shared/method.h"
#include "tcop/utility.h"

static ProcessUtility_hook_type next_process_utility;
static object_access_hook_type next_object_access;

PG_FUNCTION_INFO_V1(fasthash_command_start);

/*
 * Do what must precede a command.  Most commands come here twice, by the hook
 * and by the trigger, so the second time must change nothing.
 */
static void
prepare_command(Node *command, const char *text)
{
	fx_mirror_for_command(command, text);
}

Datum
fasthash_command_start(PG_FUNCTION_ARGS)
{
	if (!CALLED_AS_EVENT_TRIGGER(fcinfo))
		ereport(ERROR,
				(errcode(ERRCODE_E_R_I_E_EVENT_TRIGGER_PROTOCOL_VIOLATED),
				 errmsg("fasthash_command_start() can be called only as an event trigger")));

	prepare_command(((EventTriggerData *) fcinfo->context)->parsetree, NULL);

	PG_RETURN_VOID();
}

static void
process_utility(PlannedStmt *statement, const char *text, bool read_only_tree,
				ProcessUtilityContext context, ParamListInfo params,
				QueryEnvironment *environment, DestReceiver *dest,
				QueryCompletion *completion)
{
	PlannedStmt rest;

	/* Otherwise the server is about to refuse any change. */
	if (!XactReadOnly && !IsInParallelMode())
	{
		Node	   *command = statement->utilityStmt;

		/*
		 * Only for a client's commands, as a dump's are.  A sync whose
		 * snapshot is too old to see a mirror must fail, or 1.0's would retry
		 * for ever.
		 */
		if (context == PROCESS_UTILITY_TOPLEVEL)
			command = fx_without_existing_mirrors(command);
		if (command == NULL)
			return;
		if (command != statement->utilityStmt)
		{
			rest = *statement;
			rest.utilityStmt = command;
			statement = &rest;
		}
		prepare_command(command, text);
	}

	next_process_utility(statement, text, read_only_tree, context, params,
						 environment, dest, completion);
}

/* Refuse a relation just created, if it is an index of ours with the wrong equality. */
static void
check_new_relation(Oid relid)
{
	Relation	relation = RelationIdGetRelation(relid);
	bool		candidate;

	if (!RelationIsValid(relation))
		return;
	candidate = relation->rd_rel->relam >= FirstNormalObjectId &&
		(relation->rd_rel->relkind == RELKIND_INDEX ||
		 relation->rd_rel->relkind == RELKIND_PARTITIONED_INDEX);
	RelationClose(relation);
	if (!candidate)
		return;

	/* Make its catalog rows visible, which index_create() would do next. */
	CommandCounterIncrement();

	/* pg_upgrade has to carry over whatever exists. */
	relation = index_open(relid, NoLock);
	if (fx_method_of(relation) != NULL)
		fx_check_equality(relation, IsBinaryUpgrade ? WARNING : ERROR);
	index_close(relation, NoLock);
}

static void
object_access(ObjectAccessType access, Oid catalog, Oid object, int column, void *argument)
{
	if (next_object_access)
		next_object_access(access, catalog, object, column, argument);

	if (access == OAT_POST_CREATE && catalog == RelationRelationId && column == 0)
		check_new_relation(object);
}

void
fx_schema_init(void)
{
	next_process_utility = ProcessUtility_hook ?
		ProcessUtility_hook : standard_ProcessUtility;
	next_object_access = object_access_hook;

	ProcessUtility_hook = process_utility;
	object_access_hook = object_access;
}

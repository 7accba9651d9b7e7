/*-------------------------------------------------------------------------
 *
 * command.c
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
#include "base/method.h"
#include "catalog/dependency.h"
#include "catalog/objectaccess.h"
#include "commands/event_trigger.h"
#include "ddl/adopt.h"
#include "ddl/catalog_view.h"
#include "ddl/chunk.h"
#include "ddl/command.h"
#include "ddl/constraint.h"
#include "ddl/foreign_key.h"
#include "ddl/needed_mirrors.h"
#include "ddl/retype.h"
#include "ddl/rowtype.h"
#include "miscadmin.h"
#include "opclass/link.h"
#include "opclass/restore.h"
#include "opclass/rowshape.h"
#include "tcop/utility.h"
#include "utils/memutils.h"

PG_FUNCTION_INFO_V1(fasthash_command_start);

/*
 * Do what must precede a command, which may change a CREATE or ALTER TABLE.
 * Most commands come here twice, by the hook and by the trigger, so the second
 * time must change nothing.
 */
static void
prepare_command(Node *command, const char *text)
{
	if (IsA(command, AlterTableStmt))
		fx_copy_method_to_chunk((AlterTableStmt *) command);
	fx_choose_key_methods(command);
	fx_mirror_for_command(command, text);
	fx_allow_catalog_view(command);
	if (IsA(command, AlterTableStmt))
	{
		fx_adopt_indexes((AlterTableStmt *) command);
		fx_save_constraints((AlterTableStmt *) command);
		fx_hide_unfit_indexes((AlterTableStmt *) command);
	}
}

Datum
fasthash_command_start(PG_FUNCTION_ARGS)
{
	Node	   *command;
	MemoryContext outer;

	if (!CALLED_AS_EVENT_TRIGGER(fcinfo))
		ereport(ERROR,
				(errcode(ERRCODE_E_R_I_E_EVENT_TRIGGER_PROTOCOL_VIOLATED),
				 errmsg("fasthash_command_start() can be called only as an event trigger")));

	/* What is added to the command has to outlive the trigger's memory. */
	command = ((EventTriggerData *) fcinfo->context)->parsetree;
	outer = MemoryContextSwitchTo(GetMemoryChunkContext(command));
	prepare_command(command, NULL);
	MemoryContextSwitchTo(outer);

	PG_RETURN_VOID();
}

/*
 * Called by the utility hook before the command runs.  Returns the statement to
 * run in its place, for which *rewritten is room, or NULL if nothing is left to do.
 */
PlannedStmt *
fx_prepare_command(PlannedStmt *statement, const char *text, bool read_only_tree,
				   ProcessUtilityContext context, PlannedStmt *rewritten)
{
	Node	   *command = statement->utilityStmt;

	/* In the last two cases, the server is about to refuse any change. */
	if (IsA(command, TransactionStmt) || XactReadOnly || IsInParallelMode())
		return statement;

	/* Only for a client's commands, as a dump's are. */
	if (context == PROCESS_UTILITY_TOPLEVEL)
		command = fx_without_existing_mirrors(command);
	if (command == NULL)
		return NULL;

	/* A cached plan runs again, when its names may mean other things. */
	if (read_only_tree && (IsA(command, CreateStmt) || IsA(command, AlterTableStmt)))
		command = copyObjectImpl(command);
	prepare_command(command, text);

	*rewritten = *statement;
	rewritten->utilityStmt = command;
	return command == statement->utilityStmt ? statement : rewritten;
}

/* If a relation just created is an index of ours, check it and complete it. */
static void
finish_new_relation(Oid relid)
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

	relation = index_open(relid, NoLock);

	/* No row type may change between the check of equality and our commit. */
	if (fx_is_fasthash(relid))
		(void) fx_lock_row_shape(relation);

	/* pg_upgrade has to carry over whatever exists. */
	if (fx_method_of(relation) != NULL)
		fx_check_equality(relation, IsBinaryUpgrade ? WARNING : ERROR);
	if (fx_is_fasthash(relid))
		fx_restore_constraint(relation);
	index_close(relation, NoLock);

	fx_check_method_option(relid);
}

/* React to what the object access hook reports of a whole relation. */
static void
relation_event(ObjectAccessType access, Oid relation)
{
	if (access == OAT_POST_CREATE)
		finish_new_relation(relation);
	else if (access == OAT_POST_ALTER)
		fx_check_method_option(relation);
}

/* The same for a column, which may be a field of a row type. */
static void
column_event(ObjectAccessType access, Oid relation, AttrNumber column)
{
	if (access == OAT_POST_CREATE)
		fx_check_added_field(relation);
	else if (access == OAT_DROP)
		fx_note_dropped_field(relation, column);
}

/* The same for a constraint.  argument is the hook's. */
static void
constraint_event(ObjectAccessType access, Oid constraint, const void *argument)
{
	if (access == OAT_POST_CREATE)
	{
		fx_check_adopted_index(constraint);
		fx_unhide_indexes_after(constraint);
	}

	/* A drop in order to rebuild is an internal one. */
	else if (access == OAT_DROP &&
			 !(((const ObjectAccessDrop *) argument)->dropflags & PERFORM_DELETION_INTERNAL))
		fx_forget_constraint(constraint);
}

/* Called by the object access hook, with its arguments. */
void
fx_note_object_access(ObjectAccessType access, Oid catalog, Oid object, int column, void *argument)
{
	if (catalog == ConstraintRelationId)
		constraint_event(access, object, argument);
	else if (catalog == RelationRelationId && column == 0)
		relation_event(access, object);
	else if (catalog == RelationRelationId)
		column_event(access, object, (AttrNumber) column);
	else
		fx_mirror_object_access(access, catalog, object);
}

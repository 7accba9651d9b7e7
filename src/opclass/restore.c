/*-------------------------------------------------------------------------
 *
 * restore.c
 *	  Restoring mirrors, whatever the database has of them already.
 *
 * A dump creates each mirror that is not the extension's own, and these commands
 * have no IF NOT EXISTS.  So for our methods, declaring exactly what exists does
 * nothing.  Any difference is left for the server to refuse.
 *
 * With --clean, a dump first drops each mirror IF EXISTS.  The server fails at
 * that if the method is missing too, so we skip such a command.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "base/method.h"
#include "catalog/namespace.h"
#include "commands/defrem.h"
#include "miscadmin.h"
#include "opclass/restore.h"
#include "parser/parse_func.h"
#include "parser/parse_oper.h"
#include "parser/parse_type.h"
#include "utils/lsyscache.h"

/*
 * Find a family or class of one of our methods, or return InvalidOid.  The name
 * must have a schema, as in a dump: the search path could find another object
 * than the one that the command would create.
 */
static Oid
find_existing(Oid (*find) (Oid, List *, bool), const char *method, List *name)
{
	Oid			am;

	if (fx_method_named(method) == NULL || list_length(name) < 2 || !superuser())
		return InvalidOid;
	am = get_index_am_oid(method, true);
	return OidIsValid(am) ? find(am, name, true) : InvalidOid;
}

/* Does family have the member that item, in the full form of a dump, declares? */
static bool
has_member(Oid family, const CreateOpClassItem *item)
{
	Oid			function;

	if (item->itemtype == OPCLASS_ITEM_STORAGETYPE)
		return true;
	if (item->itemtype == OPCLASS_ITEM_OPERATOR)
		return item->name->objargs != NIL && item->order_family == NIL && item->number > 0 &&
			get_op_opfamily_strategy(LookupOperWithArgs(item->name, true), family) == item->number;
	if (item->class_args == NIL)
		return false;

	function = get_opfamily_proc(family, typenameTypeId(NULL, linitial(item->class_args)),
								 typenameTypeId(NULL, llast(item->class_args)),
								 (int16) item->number);
	return OidIsValid(function) &&
		function == LookupFuncWithArgs(OBJECT_FUNCTION, item->name, true);
}

static List *
missing_members(Oid family, const List *items)
{
	List	   *missing = NIL;
	ListCell   *cell;

	foreach(cell, items)
	{
		if (!has_member(family, lfirst_node(CreateOpClassItem, cell)))
			missing = lappend(missing, lfirst(cell));
	}
	return missing;
}

static Node *
skip(const char *kind, const List *name, const char *method)
{
	ereport(NOTICE,
			(errcode(ERRCODE_DUPLICATE_OBJECT),
			 errmsg("%s \"%s\" for access method \"%s\" already exists, skipping",
					kind, NameListToString((List *) name), method)));
	return NULL;
}

static Node *
trim_family(CreateOpFamilyStmt *command)
{
	if (OidIsValid(find_existing(get_opfamily_oid, command->amname, command->opfamilyname)))
		return skip("operator family", command->opfamilyname, command->amname);
	return (Node *) command;
}

static Node *
trim_class(CreateOpClassStmt *command)
{
	Oid			class = find_existing(get_opclass_oid, command->amname, command->opclassname);
	Oid			family;
	Oid			type;

	if (!OidIsValid(class) || !get_opclass_opfamily_and_input_type(class, &family, &type))
		return (Node *) command;

	if (family == find_existing(get_opfamily_oid, command->amname, command->opfamilyname) &&
		type == typenameTypeId(NULL, command->datatype) &&
		command->isDefault == (GetDefaultOpClass(type, get_index_am_oid(command->amname, false)) == class) &&
		missing_members(family, command->items) == NIL)
		return skip("operator class", command->opclassname, command->amname);
	return (Node *) command;
}

static Node *
trim_members(AlterOpFamilyStmt *command)
{
	Oid			family = find_existing(get_opfamily_oid, command->amname, command->opfamilyname);
	AlterOpFamilyStmt *rest;

	if (command->isDrop || !OidIsValid(family))
		return (Node *) command;

	rest = copyObject(command);
	rest->items = missing_members(family, rest->items);
	if (rest->items == NIL)
		return skip("each of these members of operator family", command->opfamilyname, command->amname);
	return (Node *) rest;
}

/* Return NULL for a DROP ... IF EXISTS of a family or class of a method that is not installed. */
static Node *
trim_drop(DropStmt *command)
{
	const char *method;

	if (!command->missing_ok || (command->removeType != OBJECT_OPCLASS && command->removeType != OBJECT_OPFAMILY))
		return (Node *) command;

	/* The grammar allows one object, whose name begins with its method's. */
	method = strVal(linitial(linitial_node(List, command->objects)));
	if (fx_method_named(method) == NULL || OidIsValid(get_index_am_oid(method, true)))
		return (Node *) command;

	ereport(NOTICE, (errmsg("access method \"%s\" does not exist, skipping", method)));
	return NULL;
}

/* Return what remains to do of a utility command: itself, a changed copy, or NULL. */
Node *
fx_without_existing_mirrors(Node *command)
{
	switch (nodeTag(command))
	{
		case T_CreateOpFamilyStmt:
			return trim_family((CreateOpFamilyStmt *) command);
		case T_CreateOpClassStmt:
			return trim_class((CreateOpClassStmt *) command);
		case T_AlterOpFamilyStmt:
			return trim_members((AlterOpFamilyStmt *) command);
		case T_DropStmt:
			return trim_drop((DropStmt *) command);
		default:
			return command;
	}
}

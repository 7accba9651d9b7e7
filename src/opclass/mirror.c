/*-------------------------------------------------------------------------
 *
 * mirror.c
 *	  Copying btree's and hash's operator classes for our methods.
 *
 * Any user's command can bring this about.  That is safe because only a superuser
 * can have made the model, and anybody can use it.  We change no role, run no SQL
 * and fire no event trigger; README.md has the argument.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/hash.h"
#include "access/htup_details.h"
#include "access/nbtree.h"
#include "base/depend.h"
#include "catalog/pg_am.h"
#include "catalog/pg_namespace.h"
#include "catalog/pg_opclass.h"
#include "catalog/pg_type.h"
#include "commands/defrem.h"
#include "miscadmin.h"
#include "opclass/mirror.h"
#include "storage/lmgr.h"
#include "utils/builtins.h"
#include "utils/catcache.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

/* The mirroring of one family. */
typedef struct FxMirroring
{
	const FxMirrors *mirrors;
	FxOpObject	model;
	FxOpObject	mirror;
	bool		own_hashes;		/* it is fasthash's integer_ops */
	bool		core_only;		/* leave out what is not built in */
	List	   *new_classes;	/* OIDs of the classes created */
	List	   *additions;		/* FxAdditions */
} FxMirroring;

static void
note_addition(FxMirroring *work, const FxOpObject *object, const FxOpMember *member)
{
	FxAddition *addition = palloc(sizeof(FxAddition));

	addition->object = *object;
	addition->member = member;
	work->additions = lappend(work->additions, addition);
}

/* Find or create the mirror of the family.  Returns false if it cannot have one. */
static bool
provide_family(FxMirroring *work)
{
	if (!fx_find_mirror(work->mirrors, &work->model, &work->mirror))
	{
		if (!fx_describe_mirror(work->mirrors, &work->model, &work->mirror))
			return false;
		fx_create_op_object(&work->mirror, work->mirrors->extension.owner);
		note_addition(work, &work->mirror, NULL);
	}

	/* Mixing two notions of order or equality would give wrong answers. */
	if (!fx_has_only_members_of(work->mirror.family, &work->model, false))
	{
		ereport(WARNING,
				(errmsg("skipping operator family %s of access method %s",
						quote_qualified_identifier(get_namespace_name(work->mirror.schema),
												   NameStr(work->mirror.name)),
						work->mirrors->method->name),
				 errdetail("It has operators that the family of the same name does not have in the built-in method."),
				 errhint("Rename or drop it, and call fasthash_sync_opclasses().")));
		return false;
	}

	/* Linking may move it. */
	fx_link_mirror(work->mirrors, &work->model, &work->mirror, WARNING);
	return fx_find_mirror(work->mirrors, &work->model, &work->mirror);
}

/* Has am a default class for this very type? */
static bool
has_default_class(Oid am, Oid type)
{
	CatCList   *classes = SearchSysCacheList1(CLAAMNAMENSP, ObjectIdGetDatum(am));
	bool		found = false;

	for (int i = 0; i < classes->n_members && !found; i++)
	{
		const FormData_pg_opclass *form = (Form_pg_opclass) GETSTRUCT(&classes->members[i]->tuple);

		found = form->opcdefault && form->opcintype == type;
	}
	ReleaseSysCacheList(classes);

	return found;
}

/* Give a class of the model a mirror, with no members yet, unless it has one. */
static void
provide_class(FxMirroring *work, Oid oid)
{
	FxOpObject	model;
	FxOpObject	mirror;

	/* Keep it, and thereby its type, from being dropped. */
	LockDatabaseObject(OperatorClassRelationId, oid, 0, AccessShareLock);
	if (!fx_read_op_object(OperatorClassRelationId, oid, &model))
		return;

	if (!fx_find_mirror(work->mirrors, &model, &mirror))
	{
		if (!fx_describe_mirror(work->mirrors, &model, &mirror))
			return;
		mirror.family = work->mirror.family;
		if (model.am == HASH_AM_OID)
			mirror.storage = InvalidOid;
		mirror.is_default = model.is_default && !has_default_class(mirror.am, model.type);
		fx_create_op_object(&mirror, work->mirrors->extension.owner);
		work->new_classes = lappend_oid(work->new_classes, mirror.address.objectId);
		note_addition(work, &mirror, NULL);
	}
	fx_link_mirror(work->mirrors, &model, &mirror, WARNING);
}

/*
 * Return the class of the model that a member is a part of, or InvalidOid.  The
 * catalogs do not say for a built-in member, so take the first class that cannot
 * work without it.
 */
static Oid
model_class_of(const FxMirroring *work, const FxOpMember *member)
{
	ListCell   *cell;

	StaticAssertStmt(BTORDER_PROC == HASHSTANDARD_PROC, "both models require the same function");

	if (!fx_is_built_in(&member->address))
		return fx_referenced_by(member->address.classId, member->address.objectId,
								OperatorClassRelationId, DEPENDENCY_INTERNAL);
	if (member->left != member->right || (member->is_function && member->number != BTORDER_PROC))
		return InvalidOid;

	foreach(cell, fx_classes_of(&work->model))
	{
		if (lfirst_oid(cell) < FirstNormalObjectId && get_opclass_input_type(lfirst_oid(cell)) == member->left)
			return lfirst_oid(cell);
	}
	return InvalidOid;
}

/* Return the class of the mirror that the copy of a member belongs in, or InvalidOid. */
static Oid
mirror_class_of(const FxMirroring *work, const FxOpMember *member)
{
	FxOpObject	model;
	FxOpObject	mirror;

	if (fx_read_op_object(OperatorClassRelationId, model_class_of(work, member), &model) &&
		fx_find_mirror(work->mirrors, &model, &mirror) && mirror.family == work->mirror.family)
		return mirror.address.objectId;
	return InvalidOid;
}

/*
 * Return our function that stands in for one of hash's on an integer type, or
 * InvalidOid if the installed version of the extension lacks it.
 */
static Oid
own_hash_function(const FxOpMember *member)
{
	const char *type = member->left == INT2OID ? "int2" : member->left == INT4OID ? "int4" : "int8";
	List	   *functions = fx_extension_functions(psprintf("fasthash_%s%s", type,
															member->number == HASHEXTENDED_PROC ? "_extended" : ""));

	return functions != NIL ? linitial_oid(functions) : InvalidOid;
}

/* Turn a member of the model into the mirror's.  Returns false if it has no such member. */
static bool
translate_member(const FxMirroring *work, FxOpMember *member)
{
	if (work->core_only && !fx_is_built_in(&member->address))
		return false;
	if (work->model.am != HASH_AM_OID)
		return true;

	if (!member->is_function)
		member->number = FX_EQUAL_STRATEGY;
	else if (member->number > HASHEXTENDED_PROC)
		return false;
	else if (work->own_hashes)
		member->object = own_hash_function(member);
	return OidIsValid(member->object);
}

/* Is a member for the type of a class that has just been created? */
static bool
comes_with_new_class(const FxMirroring *work, const FxOpMember *member)
{
	ListCell   *cell;

	foreach(cell, work->new_classes)
	{
		if (member->left == member->right && member->left == get_opclass_input_type(lfirst_oid(cell)))
			return true;
	}
	return false;
}

/* Give the mirror a member of the model, unless it has one in that place. */
static void
provide_member(FxMirroring *work, FxOpMember *member)
{
	if (!translate_member(work, member) || OidIsValid(fx_member_in_place_of(work->mirror.family, member)))
		return;

	fx_create_member(&work->mirror, member, mirror_class_of(work, member));
	if (!comes_with_new_class(work, member))
		note_addition(work, &work->mirror, member);
}

/*
 * Once a type has a default class, an index that had to do without it looks as
 * if the user had named its class.  This is the last chance to report it.
 */
static void
warn_of_older_indexes(const FxMirroring *work)
{
	FxOpObject	class;
	ListCell   *cell;

	foreach(cell, work->new_classes)
	{
		if (fx_read_op_object(OperatorClassRelationId, lfirst_oid(cell), &class) &&
			class.is_default && class.type >= FirstNormalObjectId)
			fx_warn_of_suspect_indexes(work->mirrors->method, class.type);
	}
}

/*
 * Create or complete the mirror of a family, and return the FxAdditions.  The
 * family and its classes stay locked until the transaction ends.
 */
List *
fx_mirror_family(const FxMirrors *mirrors, Oid family, bool core_only)
{
	FxMirroring work = {.mirrors = mirrors};
	ListCell   *cell;

	if (!fx_lock_model(family, &work.model) || !provide_family(&work))
		return NIL;

	/* Other types' hash functions would not agree with our integer hashes. */
	work.own_hashes = work.model.am == HASH_AM_OID && fx_is_built_in(&work.model.address) &&
		strcmp(NameStr(work.model.name), "integer_ops") == 0;
	work.core_only = core_only || work.own_hashes;

	foreach(cell, fx_classes_of(&work.model))
	{
		if (lfirst_oid(cell) < FirstNormalObjectId || !work.core_only)
			provide_class(&work, lfirst_oid(cell));
	}
	foreach(cell, fx_members_of(family))
		provide_member(&work, lfirst(cell));

	warn_of_older_indexes(&work);
	return work.additions;
}

/*
 * May pg_upgrade's restore mirror this class?  An index keeps its file, and so
 * must keep its class: a mirror that the old cluster lacked must not appear.  But
 * the dump leaves out a mirror in pg_catalog that is not the extension's own.
 */
static bool
is_missing_from_upgrade(const FxMirrors *mirrors, const FxOpObject *model)
{
	FxOpObject	mirror;

	return !fx_is_built_in(&model->address) && fx_describe_mirror(mirrors, model, &mirror) &&
		mirror.schema == PG_CATALOG_NAMESPACE;
}

/* Mirror the family of class, which may be InvalidOid.  Locks as fx_mirror_family(). */
void
fx_mirror_class(const FxMethod *method, Oid class)
{
	FxMirrors	mirrors;
	FxOpObject	model;

	if (fx_read_op_object(OperatorClassRelationId, class, &model) && fx_find_mirrors(method, &mirrors) &&
		(!IsBinaryUpgrade || is_missing_from_upgrade(&mirrors, &model)))
		(void) fx_mirror_family(&mirrors, model.family, false);
}

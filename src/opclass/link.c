/*-------------------------------------------------------------------------
 *
 * link.c
 *	  Which mirror belongs to a model, and keeping it beside that model.
 *
 * A mirror is linked to its model by an automatic dependency, so that it is found
 * by OID and dropped with it.  The mirror of a built-in model is a member of the
 * extension instead.  Dumps record no such link, so a family or class that has the
 * right name and only the model's members is linked when we come upon it.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/hash.h"
#include "access/xact.h"
#include "base/depend.h"
#include "catalog/namespace.h"
#include "catalog/pg_am.h"
#include "catalog/pg_extension.h"
#include "catalog/pg_namespace.h"
#include "catalog/pg_opclass.h"
#include "catalog/pg_opfamily.h"
#include "commands/defrem.h"
#include "miscadmin.h"
#include "opclass/link.h"
#include "storage/lmgr.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

/* Fill in mirrors for method.  Returns false if this database lacks the extension. */
bool
fx_find_mirrors(const FxMethod *method, FxMirrors *mirrors)
{
	mirrors->method = method;
	mirrors->am = get_index_am_oid(method->name, true);
	return OidIsValid(mirrors->am) && fx_find_extension(&mirrors->extension);
}

/*
 * Lock a model family until the transaction ends, and read it.  Returns false if
 * it has been dropped.
 *
 * Whoever changes the mirror of a family, or of one of its classes, holds this
 * lock.  Of two sessions that miss the same class, as those of a parallel restore
 * can, the second waits here and then finds nothing to add.
 */
bool
fx_lock_model(Oid family, FxOpObject *model)
{
	LockDatabaseObject(OperatorFamilyRelationId, family, 0, ShareUpdateExclusiveLock);
	return fx_read_op_object(OperatorFamilyRelationId, family, model);
}

/*
 * Describe the mirror that model should have, with no OID.  Returns false for a
 * temporary model, which has none.
 *
 * A mirror has its model's schema and name.  But pg_dump skips pg_catalog, whose
 * mirrors therefore lie in the extension's schema, and a model of that schema
 * makes way for a namesake in pg_catalog.
 */
bool
fx_describe_mirror(const FxMirrors *mirrors, const FxOpObject *model, FxOpObject *mirror)
{
	*mirror = *model;
	mirror->address.objectId = InvalidOid;
	mirror->am = mirrors->am;
	mirror->family = InvalidOid;

	if (model->schema == PG_CATALOG_NAMESPACE)
		mirror->schema = mirrors->extension.schema;
	else if (model->schema == mirrors->extension.schema &&
			 OidIsValid(fx_op_object_named(model->address.classId, model->am,
										   NameStr(model->name), PG_CATALOG_NAMESPACE)))
		mirror->name = *DatumGetName(DirectFunctionCall1(namein,
														 CStringGetDatum(psprintf("local_%s", NameStr(model->name)))));

	return !isAnyTempNamespace(model->schema);
}

/* Return the family or class of our method that has the name and schema of wanted. */
static Oid
occupant_of(const FxOpObject *wanted)
{
	return fx_op_object_named(wanted->address.classId, wanted->am, NameStr(wanted->name), wanted->schema);
}

/* Does it belong to any extension, ours or another? */
static bool
is_extension_member(const FxOpObject *object)
{
	return OidIsValid(getExtensionOfObject(object->address.classId, object->address.objectId));
}

/* Return the model that a mirror is linked to, or InvalidOid. */
static Oid
linked_model(const FxOpObject *mirror)
{
	Oid			catalog = mirror->address.classId;

	/* Version 1.1 could link one of the extension's own families by mistake. */
	if (is_extension_member(mirror))
		return InvalidOid;
	return fx_referenced_by(catalog, mirror->address.objectId, catalog, DEPENDENCY_AUTO);
}

/*
 * Read the family or class that is linked to model, or else whatever is in the
 * place of its mirror.  Returns false if there is neither.
 */
bool
fx_find_mirror(const FxMirrors *mirrors, const FxOpObject *model, FxOpObject *mirror)
{
	Oid			catalog = model->address.classId;
	FxOpObject	wanted;
	ListCell   *cell;

	foreach(cell, fx_dependents_of(catalog, model->address.objectId, catalog, DEPENDENCY_AUTO))
	{
		if (fx_read_op_object(catalog, lfirst_oid(cell), mirror) && mirror->am == mirrors->am &&
			linked_model(mirror) == model->address.objectId)
			return true;
	}
	return fx_describe_mirror(mirrors, model, &wanted) &&
		fx_read_op_object(catalog, occupant_of(&wanted), mirror);
}

/* Does model's family have each operator, and if asked each function, of the family mirror? */
bool
fx_has_only_members_of(Oid mirror, const FxOpObject *model, bool functions_too)
{
	ListCell   *cell;

	foreach(cell, fx_members_of(mirror))
	{
		FxOpMember *member = lfirst(cell);

		if (!member->is_function && model->am == HASH_AM_OID)
			member->number = HTEqualStrategyNumber;
		if ((functions_too || !member->is_function) &&
			fx_member_in_place_of(model->family, member) != member->object)
			return false;
	}
	return true;
}

/* Move a mirror to its place.  If that is taken, say so at elevel. */
static void
move_beside_model(const FxMirrors *mirrors, const FxOpObject *model, const FxOpObject *mirror, int elevel)
{
	FxOpObject	wanted;

	if (!fx_describe_mirror(mirrors, model, &wanted))
		return;

	wanted.address.objectId = occupant_of(&wanted);
	if (!OidIsValid(wanted.address.objectId))
		fx_move_op_object(mirror, wanted.schema, NameStr(wanted.name));
	else if (wanted.address.objectId != mirror->address.objectId)
		ereport(elevel,
				(errcode(ERRCODE_DUPLICATE_OBJECT),
				 errmsg("could not move %s beside its model",
						getObjectDescription(&mirror->address, false)),
				 errdetail("Its place is taken by %s.", getObjectDescription(&wanted.address, false)),
				 errhint("Rename or drop that object.")));
}

/*
 * If what fx_find_mirror() found is a copy of model, see that it is linked and in
 * its place, or else report at elevel.  The caller holds fx_lock_model()'s lock.
 *
 * A member of an extension is never linked: dropping the model would drop that
 * whole extension.
 */
void
fx_link_mirror(const FxMirrors *mirrors, const FxOpObject *model, const FxOpObject *mirror, int elevel)
{
	const ObjectAddress *address = &mirror->address;
	Oid			linked = linked_model(mirror);
	ObjectAddress extension;

	if (is_extension_member(mirror))
	{
		/* See linked_model(). */
		deleteDependencyRecordsForClass(address->classId, address->objectId, address->classId, DEPENDENCY_AUTO);
		CommandCounterIncrement();
		return;
	}

	if (!OidIsValid(linked) && mirror->type == model->type &&
		fx_has_only_members_of(mirror->family, model, true))
	{
		ObjectAddressSet(extension, ExtensionRelationId, mirrors->extension.oid);
		if (fx_is_built_in(&model->address))
			recordDependencyOn(address, &extension, DEPENDENCY_EXTENSION);
		else
			recordDependencyOn(address, &model->address, DEPENDENCY_AUTO);
		CommandCounterIncrement();
		linked = model->address.objectId;
	}

	if (linked == model->address.objectId)
		move_beside_model(mirrors, model, mirror, elevel);
}

/* Return the OIDs of all families or all classes of am. */
static List *
objects_of(Oid catalog, Oid am)
{
	List	   *families = fx_families_of(am);
	List	   *classes = NIL;
	FxOpObject	family;
	ListCell   *cell;

	if (catalog == OperatorFamilyRelationId)
		return families;
	foreach(cell, families)
	{
		if (fx_read_op_object(OperatorFamilyRelationId, lfirst_oid(cell), &family))
			classes = list_concat(classes, fx_classes_of(&family));
	}
	return classes;
}

/*
 * Read a mirror that has no link, and stayed behind when model was moved unseen:
 * one that has its name and members, and lies beside no other model.
 */
static bool
find_stray_mirror(const FxMirrors *mirrors, const FxOpObject *model, FxOpObject *mirror)
{
	Oid			catalog = model->address.classId;
	const char *name = NameStr(model->name);
	ListCell   *cell;

	if (isAnyTempNamespace(model->schema) ||
		OidIsValid(fx_op_object_named(catalog, model->am, name, PG_CATALOG_NAMESPACE)))
		return false;

	foreach(cell, objects_of(catalog, mirrors->am))
	{
		if (fx_read_op_object(catalog, lfirst_oid(cell), mirror) && strcmp(NameStr(mirror->name), name) == 0 &&
			!OidIsValid(fx_op_object_named(catalog, model->am, name, mirror->schema)) &&
			!isAnyTempNamespace(mirror->schema) && fx_members_of(mirror->family) != NIL &&
			fx_has_only_members_of(mirror->family, model, true))
			return true;
	}
	return false;
}

/* Link the mirror of a family or class, if it has one anywhere. */
static void
link_model(const FxMirrors *mirrors, const FxOpObject *model)
{
	FxOpObject	mirror;

	if (fx_find_mirror(mirrors, model, &mirror) || find_stray_mirror(mirrors, model, &mirror))
		fx_link_mirror(mirrors, model, &mirror, WARNING);
}

/* Link the mirrors that a family and its classes have, and leave the family locked. */
static void
link_family(const FxMirrors *mirrors, Oid oid)
{
	FxOpObject	family;
	FxOpObject	class;
	ListCell   *cell;

	if (!fx_lock_model(oid, &family))
		return;

	link_model(mirrors, &family);
	foreach(cell, fx_classes_of(&family))
	{
		if (fx_read_op_object(OperatorClassRelationId, lfirst_oid(cell), &class))
			link_model(mirrors, &class);
	}
}

/* Link all mirrors that exist, and move them to their places.  Locks every model. */
void
fx_link_all_mirrors(const FxMirrors *mirrors)
{
	ListCell   *cell;

	foreach(cell, fx_families_of(mirrors->method->model))
	{
		CHECK_FOR_INTERRUPTS();
		link_family(mirrors, lfirst_oid(cell));
	}
}

/*
 * Link a class of ours that a command has just declared, as a restore does.
 * Those of built-in models come with the extension.
 */
static void
link_declared_class(const FxMirrors *mirrors, const FxOpObject *class)
{
	FxOpObject	model;
	FxOpObject	mirror;
	ListCell   *cell;

	foreach(cell, fx_families_of(mirrors->method->model))
	{
		if (lfirst_oid(cell) >= FirstNormalObjectId &&
			fx_read_op_object(OperatorFamilyRelationId, lfirst_oid(cell), &model) &&
			fx_find_mirror(mirrors, &model, &mirror) && mirror.family == class->family)
			link_family(mirrors, model.family);
	}
}

/*
 * Have a mirror follow a model that a command has just renamed or moved.  The
 * change is not visible yet, so a mirror with no link is found by the old name.
 */
static void
follow_model(const FxMirrors *mirrors, const FxOpObject *old)
{
	FxOpObject	family;
	FxOpObject	model;
	FxOpObject	mirror;

	if (!fx_lock_model(old->family, &family) || !fx_find_mirror(mirrors, old, &mirror))
		return;

	CommandCounterIncrement();
	if (fx_read_op_object(old->address.classId, old->address.objectId, &model))
		fx_link_mirror(mirrors, &model, &mirror, ERROR);
}

/* React to the declaration of a class, or to a change of a family or class. */
static void
op_object_event(ObjectAccessType access, Oid catalog, Oid oid)
{
	const FxMethod *method;
	FxMirrors	mirrors;
	FxOpObject	object;

	/* A new object has to be made visible.  A changed one is read as it was. */
	if (access == OAT_POST_CREATE)
		CommandCounterIncrement();
	if (!fx_read_op_object(catalog, oid, &object))
		return;

	for (int i = 0; (method = fx_method_at(i)) != NULL; i++)
	{
		if (!fx_find_mirrors(method, &mirrors))
			continue;
		if (access == OAT_POST_CREATE && object.am == mirrors.am)
			link_declared_class(&mirrors, &object);
		else if (access == OAT_POST_ALTER && object.am == method->model)
			follow_model(&mirrors, &object);
	}
}

/*
 * If a command has just moved our extension, move the mirrors whose places depend
 * on its schema.  The change is not visible yet.
 */
static void
follow_extension(Oid oid)
{
	const FxMethod *method;
	FxMirrors	mirrors;
	FxExtension old;

	if (!fx_find_extension(&old) || old.oid != oid)
		return;

	CommandCounterIncrement();
	for (int i = 0; (method = fx_method_at(i)) != NULL; i++)
	{
		if (fx_find_mirrors(method, &mirrors) && mirrors.extension.schema != old.schema)
			fx_link_all_mirrors(&mirrors);
	}
}

/* The mirrors' part of the object access hook. */
void
fx_mirror_object_access(ObjectAccessType access, Oid catalog, Oid object)
{
	if (access == OAT_POST_CREATE && catalog == OperatorClassRelationId)
		op_object_event(access, catalog, object);
	else if (access == OAT_POST_ALTER && (catalog == OperatorClassRelationId || catalog == OperatorFamilyRelationId))
		op_object_event(access, catalog, object);
	else if (access == OAT_POST_ALTER && catalog == ExtensionRelationId)
		follow_extension(object);
}

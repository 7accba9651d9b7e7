/*-------------------------------------------------------------------------
 *
 * catalog.c
 *	  Reading and writing operator families, classes and members by OID.
 *
 * The server's own commands take names, need a superuser and fire event triggers.
 * These functions write the same rows and dependencies, and check no privilege.
 * They lock only the catalogs, and make each change visible before they return.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/table.h"
#include "access/xact.h"
#include "catalog/catalog.h"
#include "catalog/dependency.h"
#include "catalog/indexing.h"
#include "catalog/objectaccess.h"
#include "catalog/pg_am.h"
#include "catalog/pg_amop.h"
#include "catalog/pg_amproc.h"
#include "catalog/pg_namespace.h"
#include "catalog/pg_opclass.h"
#include "catalog/pg_operator.h"
#include "catalog/pg_opfamily.h"
#include "catalog/pg_proc.h"
#include "catalog/pg_type.h"
#include "opclass/catalog.h"
#include "utils/builtins.h"
#include "utils/catcache.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/syscache.h"

/* Read a row of pg_opfamily or pg_opclass.  Returns false if there is none. */
bool
fx_read_op_object(Oid catalog, Oid oid, FxOpObject *object)
{
	HeapTuple	tuple = SearchSysCache1(get_object_catcache_oid(catalog), ObjectIdGetDatum(oid));

	if (!HeapTupleIsValid(tuple))
		return false;

	memset(object, 0, sizeof(*object));
	ObjectAddressSet(object->address, catalog, oid);
	if (catalog == OperatorFamilyRelationId)
	{
		const FormData_pg_opfamily *form = (Form_pg_opfamily) GETSTRUCT(tuple);

		object->am = form->opfmethod;
		object->schema = form->opfnamespace;
		object->name = form->opfname;
		object->family = oid;
	}
	else
	{
		const FormData_pg_opclass *form = (Form_pg_opclass) GETSTRUCT(tuple);

		object->am = form->opcmethod;
		object->schema = form->opcnamespace;
		object->name = form->opcname;
		object->family = form->opcfamily;
		object->type = form->opcintype;
		object->storage = form->opckeytype;
		object->is_default = form->opcdefault;
	}
	ReleaseSysCache(tuple);

	return true;
}

/* Return the family or class of am that has this name in schema, or InvalidOid. */
Oid
fx_op_object_named(Oid catalog, Oid am, const char *name, Oid schema)
{
	return GetSysCacheOid3(catalog == OperatorFamilyRelationId ? OPFAMILYAMNAMENSP : CLAAMNAMENSP,
						   get_object_attnum_oid(catalog), ObjectIdGetDatum(am),
						   CStringGetDatum(name), ObjectIdGetDatum(schema));
}

/* Return the OIDs of an access method's families, in ascending order. */
List *
fx_families_of(Oid am)
{
	Relation	catalog = table_open(OperatorFamilyRelationId, AccessShareLock);
	SysScanDesc scan = systable_beginscan(catalog, InvalidOid, false, NULL, 0, NULL);
	List	   *families = NIL;
	HeapTuple	tuple;

	while (HeapTupleIsValid(tuple = systable_getnext(scan)))
	{
		const FormData_pg_opfamily *form = (Form_pg_opfamily) GETSTRUCT(tuple);

		if (form->opfmethod == am)
			families = lappend_oid(families, form->oid);
	}
	systable_endscan(scan);
	table_close(catalog, AccessShareLock);

	list_sort(families, list_oid_cmp);
	return families;
}

/* Return the OIDs of a family's classes, in ascending order. */
List *
fx_classes_of(const FxOpObject *family)
{
	CatCList   *all = SearchSysCacheList1(CLAAMNAMENSP, ObjectIdGetDatum(family->am));
	List	   *classes = NIL;

	for (int i = 0; i < all->n_members; i++)
	{
		const FormData_pg_opclass *form = (Form_pg_opclass) GETSTRUCT(&all->members[i]->tuple);

		if (form->opcfamily == family->family)
			classes = lappend_oid(classes, form->oid);
	}
	ReleaseSysCacheList(all);

	list_sort(classes, list_oid_cmp);
	return classes;
}

/* Return a family's operators and then its functions, as FxOpMembers. */
List *
fx_members_of(Oid family)
{
	CatCList   *operators = SearchSysCacheList1(AMOPSTRATEGY, ObjectIdGetDatum(family));
	CatCList   *functions = SearchSysCacheList1(AMPROCNUM, ObjectIdGetDatum(family));
	List	   *members = NIL;

	for (int i = 0; i < operators->n_members; i++)
	{
		const FormData_pg_amop *form = (Form_pg_amop) GETSTRUCT(&operators->members[i]->tuple);
		FxOpMember *member = palloc0(sizeof(FxOpMember));

		ObjectAddressSet(member->address, AccessMethodOperatorRelationId, form->oid);
		member->number = form->amopstrategy;
		member->left = form->amoplefttype;
		member->right = form->amoprighttype;
		member->object = form->amopopr;
		members = lappend(members, member);
	}
	for (int i = 0; i < functions->n_members; i++)
	{
		const FormData_pg_amproc *form = (Form_pg_amproc) GETSTRUCT(&functions->members[i]->tuple);
		FxOpMember *member = palloc0(sizeof(FxOpMember));

		ObjectAddressSet(member->address, AccessMethodProcedureRelationId, form->oid);
		member->is_function = true;
		member->number = form->amprocnum;
		member->left = form->amproclefttype;
		member->right = form->amprocrighttype;
		member->object = form->amproc;
		members = lappend(members, member);
	}
	ReleaseSysCacheList(functions);
	ReleaseSysCacheList(operators);

	return members;
}

/* Return what family has under member's number and types, or InvalidOid. */
Oid
fx_member_in_place_of(Oid family, const FxOpMember *member)
{
	return member->is_function ?
		get_opfamily_proc(family, member->left, member->right, member->number) :
		get_opfamily_member(family, member->left, member->right, member->number);
}

/* Insert a row, none of whose columns is null, and return the OID that it gets. */
static Oid
insert_row(Oid catalog, Oid oid_index, AttrNumber oid_column, Datum *values)
{
	Relation	relation = table_open(catalog, RowExclusiveLock);
	bool	   *nulls = palloc0(RelationGetNumberOfAttributes(relation) * sizeof(bool));
	Oid			oid = GetNewOidWithIndex(relation, oid_index, oid_column);

	values[oid_column - 1] = ObjectIdGetDatum(oid);
	CatalogTupleInsert(relation, heap_form_tuple(RelationGetDescr(relation), values, nulls));
	table_close(relation, RowExclusiveLock);

	return oid;
}

static void
depend_on(const ObjectAddress *dependent, Oid catalog, Oid oid, DependencyType type)
{
	ObjectAddress referenced;

	ObjectAddressSet(referenced, catalog, oid);
	recordDependencyOn(dependent, &referenced, type);
}

static void
create_family(FxOpObject *family, Oid owner)
{
	Datum		values[Natts_pg_opfamily] = {
		[Anum_pg_opfamily_opfmethod - 1] = ObjectIdGetDatum(family->am),
		[Anum_pg_opfamily_opfname - 1] = NameGetDatum(&family->name),
		[Anum_pg_opfamily_opfnamespace - 1] = ObjectIdGetDatum(family->schema),
		[Anum_pg_opfamily_opfowner - 1] = ObjectIdGetDatum(owner)
	};

	family->family = insert_row(OperatorFamilyRelationId, OpfamilyOidIndexId,
								Anum_pg_opfamily_oid, values);
	family->address.objectId = family->family;
	depend_on(&family->address, AccessMethodRelationId, family->am, DEPENDENCY_AUTO);
}

static void
create_class(FxOpObject *class, Oid owner)
{
	Datum		values[Natts_pg_opclass] = {
		[Anum_pg_opclass_opcmethod - 1] = ObjectIdGetDatum(class->am),
		[Anum_pg_opclass_opcname - 1] = NameGetDatum(&class->name),
		[Anum_pg_opclass_opcnamespace - 1] = ObjectIdGetDatum(class->schema),
		[Anum_pg_opclass_opcowner - 1] = ObjectIdGetDatum(owner),
		[Anum_pg_opclass_opcfamily - 1] = ObjectIdGetDatum(class->family),
		[Anum_pg_opclass_opcintype - 1] = ObjectIdGetDatum(class->type),
		[Anum_pg_opclass_opcdefault - 1] = BoolGetDatum(class->is_default),
		[Anum_pg_opclass_opckeytype - 1] = ObjectIdGetDatum(class->storage)
	};

	class->address.objectId = insert_row(OperatorClassRelationId, OpclassOidIndexId,
										 Anum_pg_opclass_oid, values);
	depend_on(&class->address, OperatorFamilyRelationId, class->family, DEPENDENCY_AUTO);
	depend_on(&class->address, TypeRelationId, class->type, DEPENDENCY_NORMAL);
	if (OidIsValid(class->storage))
		depend_on(&class->address, TypeRelationId, class->storage, DEPENDENCY_NORMAL);
}

/*
 * Create a family or class with no members, and set its OID in object.  It does
 * not join an extension whose script happens to be running.
 */
void
fx_create_op_object(FxOpObject *object, Oid owner)
{
	const ObjectAddress *address = &object->address;

	if (address->classId == OperatorFamilyRelationId)
		create_family(object, owner);
	else
		create_class(object, owner);
	depend_on(address, NamespaceRelationId, object->schema, DEPENDENCY_NORMAL);
	recordDependencyOnOwner(address->classId, address->objectId, owner);

	InvokeObjectPostCreateHook(address->classId, address->objectId, 0);
	CommandCounterIncrement();
}

/* Give a family or class a schema and a name, which no other of its method has. */
void
fx_move_op_object(const FxOpObject *object, Oid schema, const char *name)
{
	Oid			catalog = object->address.classId;
	Oid			oid = object->address.objectId;
	Relation	relation = table_open(catalog, RowExclusiveLock);
	HeapTuple	tuple = SearchSysCacheCopy1(get_object_catcache_oid(catalog), ObjectIdGetDatum(oid));
	int			columns[] = {get_object_attnum_namespace(catalog), get_object_attnum_name(catalog)};
	Datum		values[] = {ObjectIdGetDatum(schema), DirectFunctionCall1(namein, CStringGetDatum(name))};
	bool		nulls[lengthof(values)] = {false};

	if (!HeapTupleIsValid(tuple))
		elog(ERROR, "cache lookup failed for object %u of catalog %u", oid, catalog);
	tuple = heap_modify_tuple_by_cols(tuple, RelationGetDescr(relation), lengthof(columns),
									  columns, values, nulls);
	CatalogTupleUpdate(relation, &tuple->t_self, tuple);
	table_close(relation, RowExclusiveLock);

	if (schema != object->schema &&
		changeDependencyFor(catalog, oid, NamespaceRelationId, object->schema, schema) != 1)
		elog(ERROR, "could not change the schema of object %u of catalog %u", oid, catalog);

	InvokeObjectPostAlterHook(catalog, oid, 0);
	CommandCounterIncrement();
}

/* Insert a row of pg_amop, and return its OID. */
static Oid
insert_operator(const FxOpObject *family, const FxOpMember *member)
{
	Datum		values[Natts_pg_amop] = {
		[Anum_pg_amop_amopfamily - 1] = ObjectIdGetDatum(family->family),
		[Anum_pg_amop_amoplefttype - 1] = ObjectIdGetDatum(member->left),
		[Anum_pg_amop_amoprighttype - 1] = ObjectIdGetDatum(member->right),
		[Anum_pg_amop_amopstrategy - 1] = Int16GetDatum(member->number),
		[Anum_pg_amop_amoppurpose - 1] = CharGetDatum(AMOP_SEARCH),
		[Anum_pg_amop_amopopr - 1] = ObjectIdGetDatum(member->object),
		[Anum_pg_amop_amopmethod - 1] = ObjectIdGetDatum(family->am),
		[Anum_pg_amop_amopsortfamily - 1] = ObjectIdGetDatum(InvalidOid)
	};

	return insert_row(AccessMethodOperatorRelationId, AccessMethodOperatorOidIndexId,
					  Anum_pg_amop_oid, values);
}

/* Insert a row of pg_amproc, and return its OID. */
static Oid
insert_function(const FxOpObject *family, const FxOpMember *member)
{
	Datum		values[Natts_pg_amproc] = {
		[Anum_pg_amproc_amprocfamily - 1] = ObjectIdGetDatum(family->family),
		[Anum_pg_amproc_amproclefttype - 1] = ObjectIdGetDatum(member->left),
		[Anum_pg_amproc_amprocrighttype - 1] = ObjectIdGetDatum(member->right),
		[Anum_pg_amproc_amprocnum - 1] = Int16GetDatum(member->number),
		[Anum_pg_amproc_amproc - 1] = ObjectIdGetDatum(member->object)
	};

	return insert_row(AccessMethodProcedureRelationId, AccessMethodProcedureOidIndexId,
					  Anum_pg_amproc_oid, values);
}

/*
 * Add a member like the given one to family.  If class is valid, the member is a
 * part of it, and cannot be dropped from under its indexes.  Otherwise the member
 * goes silently with its operator, function or types.
 */
void
fx_create_member(const FxOpObject *family, const FxOpMember *member, Oid class)
{
	DependencyType strength = OidIsValid(class) ? DEPENDENCY_NORMAL : DEPENDENCY_AUTO;
	ObjectAddress created;

	ObjectAddressSet(created, member->address.classId,
					 member->is_function ? insert_function(family, member) : insert_operator(family, member));

	if (OidIsValid(class))
		depend_on(&created, OperatorClassRelationId, class, DEPENDENCY_INTERNAL);
	else
		depend_on(&created, OperatorFamilyRelationId, family->family, DEPENDENCY_AUTO);
	depend_on(&created, member->is_function ? ProcedureRelationId : OperatorRelationId,
			  member->object, strength);
	depend_on(&created, TypeRelationId, member->left, strength);
	if (member->right != member->left)
		depend_on(&created, TypeRelationId, member->right, strength);

	InvokeObjectPostCreateHook(created.classId, created.objectId, 0);
	CommandCounterIncrement();
}

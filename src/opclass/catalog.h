/*-------------------------------------------------------------------------
 *
 * catalog.h
 *	  Reading and writing operator families, classes and members by OID.
 *
 *-------------------------------------------------------------------------
 */
#ifndef FX_OPCLASS_CATALOG_H
#define FX_OPCLASS_CATALOG_H

#include "access/transam.h"
#include "catalog/objectaddress.h"

/* An operator family or an operator class. */
typedef struct FxOpObject
{
	ObjectAddress address;
	Oid			am;
	Oid			schema;
	NameData	name;
	Oid			family;			/* a family's is itself */

	/* Only for a class. */
	Oid			type;
	Oid			storage;		/* or InvalidOid */
	bool		is_default;
} FxOpObject;

/* An operator or a support function of a family. */
typedef struct FxOpMember
{
	ObjectAddress address;		/* its row of pg_amop or pg_amproc */
	bool		is_function;
	int16		number;			/* strategy or support number */
	Oid			left;
	Oid			right;
	Oid			object;			/* the operator or function */
} FxOpMember;

/* Did the object come with the server? */
static inline bool
fx_is_built_in(const ObjectAddress *address)
{
	return address->objectId < FirstNormalObjectId;
}

extern bool fx_read_op_object(Oid catalog, Oid oid, FxOpObject *object);
extern Oid	fx_op_object_named(Oid catalog, Oid am, const char *name, Oid schema);
extern List *fx_families_of(Oid am);
extern List *fx_classes_of(const FxOpObject *family);
extern List *fx_members_of(Oid family);
extern Oid	fx_member_in_place_of(Oid family, const FxOpMember *member);

extern void fx_create_op_object(FxOpObject *object, Oid owner);
extern void fx_move_op_object(const FxOpObject *object, Oid schema, const char *name);
extern void fx_create_member(const FxOpObject *family, const FxOpMember *member, Oid class);

#endif							/* FX_OPCLASS_CATALOG_H */

/*-------------------------------------------------------------------------
 *
 * validate.c
 *	  Checking the definition of a fasthash operator class.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/amvalidate.h"
#include "access/hash.h"
#include "access/htup_details.h"
#include "base/method.h"
#include "catalog/pg_amop.h"
#include "catalog/pg_amproc.h"
#include "catalog/pg_opclass.h"
#include "catalog/pg_proc.h"
#include "catalog/pg_type.h"
#include "hash/format/key.h"
#include "hash/validate.h"
#include "parser/parse_coerce.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/regproc.h"
#include "utils/syscache.h"

typedef struct FhValidation
{
	const char *name;			/* of the class */
	Oid			family;
	List	   *hashable;		/* the types with a hash function */
	bool		valid;
} FhValidation;

/* Report a fault of the class at INFO level, as amvalidate does, and go on. */
static void
report_invalid(FhValidation *validation, const char *reason)
{
	ereport(INFO,
			(errcode(ERRCODE_INVALID_OBJECT_DEFINITION),
			 errmsg("fasthash operator class \"%s\" or its family is not valid",
					validation->name),
			 errdetail_internal("%s", reason)));
	validation->valid = false;
}

/*
 * Can function hash a value of type, with a seed if seeded?  Before 18, some of
 * core's own classes borrow the function of a type that merely has the same
 * representation.
 */
static bool
can_hash(Oid function, Oid type, bool seeded)
{
	Oid		   *arguments;
	int			count;

	if (get_func_signature(function, &arguments, &count) != (seeded ? INT8OID : INT4OID) ||
		count != (seeded ? 2 : 1) || (seeded && arguments[1] != INT8OID) ||
		get_func_retset(function))
		return false;
	if (IsBinaryCoercible(type, arguments[0]))
		return true;
	return function < FirstGenbkiObjectId && type < FirstGenbkiObjectId &&
		(arguments[0] == INTERNALOID ? get_typlen(type) == -1 :
		 get_typbyval(type) && get_typlen(type) == get_typlen(arguments[0]));
}

/* Check a support function, and note its type if it is a valid unseeded hash. */
static void
check_function(FhValidation *validation, const FormData_pg_amproc *member)
{
	const char *name = format_procedure(member->amproc);
	bool		seeded = member->amprocnum == HASHEXTENDED_PROC;

	if (member->amprocnum != FH_HASH_PROC && !seeded)
		report_invalid(validation, psprintf("Function %s has support number %d, but only %d and %d exist.",
											name, member->amprocnum, FH_HASH_PROC, HASHEXTENDED_PROC));
	else if (member->amproclefttype != member->amprocrighttype)
		report_invalid(validation, psprintf("Function %s is registered for two different types.", name));
	else if (!can_hash(member->amproc, member->amproclefttype, seeded))
		report_invalid(validation, psprintf(seeded ?
											"Function %s does not take one %s and a bigint, and return bigint." :
											"Function %s does not take one %s and return integer.",
											name, format_type_be(member->amproclefttype)));
	else if (!seeded)
		validation->hashable = lappend_oid(validation->hashable, member->amproclefttype);
}

/* Check an operator.  All support functions must have been checked before. */
static void
check_operator(FhValidation *validation, const FormData_pg_amop *member)
{
	const char *name = format_operator(member->amopopr);

	if (member->amopstrategy != FX_EQUAL_STRATEGY || member->amoppurpose != AMOP_SEARCH)
		report_invalid(validation, psprintf("Operator %s is not a search operator with strategy number %d.",
											name, FX_EQUAL_STRATEGY));
	else if (!check_amop_signature(member->amopopr, BOOLOID,
								   member->amoplefttype, member->amoprighttype))
		report_invalid(validation, psprintf("Operator %s has the wrong signature.", name));
	else if (!list_member_oid(validation->hashable, member->amoplefttype) ||
			 !list_member_oid(validation->hashable, member->amoprighttype))
		report_invalid(validation, psprintf("Operator %s takes a type that has no hash function.", name));
}

/* Check that the class's type has a hash, and any two hashable types an operator. */
static void
check_completeness(FhValidation *validation, Oid type)
{
	ListCell   *left;
	ListCell   *right;

	if (!list_member_oid(validation->hashable, type))
		report_invalid(validation, psprintf("Type %s has no hash function.", format_type_be(type)));

	foreach(left, validation->hashable)
	{
		foreach(right, validation->hashable)
		{
			if (!OidIsValid(get_opfamily_member(validation->family, lfirst_oid(left),
												lfirst_oid(right), FX_EQUAL_STRATEGY)))
				report_invalid(validation, psprintf("No operator compares %s with %s.",
													format_type_be(lfirst_oid(left)),
													format_type_be(lfirst_oid(right))));
		}
	}
}

/* amvalidate: check an operator class and its family, and say whether they are valid. */
bool
fh_validate(Oid opclass)
{
	HeapTuple	tuple = SearchSysCache1(CLAOID, ObjectIdGetDatum(opclass));
	FhValidation validation = {.valid = true};
	Form_pg_opclass form;
	CatCList   *members;

	if (!HeapTupleIsValid(tuple))
		elog(ERROR, "cache lookup failed for operator class %u", opclass);
	form = (Form_pg_opclass) GETSTRUCT(tuple);
	validation.name = NameStr(form->opcname);
	validation.family = form->opcfamily;

	members = SearchSysCacheList1(AMPROCNUM, ObjectIdGetDatum(form->opcfamily));
	for (int i = 0; i < members->n_members; i++)
		check_function(&validation, (Form_pg_amproc) GETSTRUCT(&members->members[i]->tuple));
	ReleaseSysCacheList(members);

	members = SearchSysCacheList1(AMOPSTRATEGY, ObjectIdGetDatum(form->opcfamily));
	for (int i = 0; i < members->n_members; i++)
		check_operator(&validation, (Form_pg_amop) GETSTRUCT(&members->members[i]->tuple));
	ReleaseSysCacheList(members);

	check_completeness(&validation, form->opcintype);
	ReleaseSysCache(tuple);

	return validation.valid;
}

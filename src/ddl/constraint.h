/*-------------------------------------------------------------------------
 *
 * constraint.h
 *	  Primary keys and unique constraints whose index is a fasthash.
 *
 *-------------------------------------------------------------------------
 */
#ifndef FX_CONSTRAINT_H
#define FX_CONSTRAINT_H

#include "base/method.h"
#include "catalog/pg_constraint.h"
#include "nodes/parsenodes.h"

/* The one method of ours that can back such a constraint. */
#define FX_KEY_METHOD	"fasthash"

extern const FxMethod *fx_method_of_oid(Oid relation);
extern bool fx_is_fasthash(Oid relation);
extern Form_pg_constraint fx_key_constraint(Oid index);
extern void fx_check_key_support(void);
extern List *fx_constraints_of(Node *element);
extern DefElem *fx_make_method_option(void);
extern void fx_choose_key_methods(Node *command);
extern void fx_set_method_option(Oid index);
extern HeapTuple fx_read_latest_row(Relation catalog, Oid oid_index, Oid object);
extern void fx_check_method_option(Oid relation);

#endif							/* FX_CONSTRAINT_H */

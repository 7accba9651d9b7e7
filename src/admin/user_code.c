/*-------------------------------------------------------------------------
 *
 * user_code.c
 *	  Whether an index's expressions can run code that an ordinary role wrote.
 *
 * The expressions are read as they are stored, since simplifying them would call
 * their functions.  Whatever is not known to be harmless counts as such code.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/transam.h"
#include "admin/user_code.h"
#include "catalog/pg_language.h"
#include "catalog/pg_proc.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "utils/builtins.h"
#include "utils/rel.h"
#include "utils/syscache.h"

/*
 * A check_function_callback.  Some built-in functions run a query, but none that
 * is immutable.  The owner of a function in C could replace it by one in SQL.
 */
static bool
is_user_function(Oid function, void *unused)
{
	HeapTuple	tuple = SearchSysCacheCopy1(PROCOID, ObjectIdGetDatum(function));
	const FormData_pg_proc *form;

	if (!HeapTupleIsValid(tuple))
		return true;
	form = (Form_pg_proc) GETSTRUCT(tuple);
	if (form->provolatile != PROVOLATILE_IMMUTABLE)
		return true;
	if (function < FirstNormalObjectId)
		return false;
	return (form->prolang != ClanguageId && form->prolang != INTERNALlanguageId) ||
		!superuser_arg(form->proowner);
}

/* A walker of an expression.  Among the nodes left out are those that check a domain. */
static bool
has_user_code(Node *node, void *unused)
{
	if (node == NULL)
		return false;

	switch (nodeTag(node))
	{
		case T_ArrayCoerceExpr:
		case T_ArrayExpr:
		case T_BoolExpr:
		case T_BooleanTest:
		case T_CaseExpr:
		case T_CaseTestExpr:
		case T_CoalesceExpr:
		case T_CoerceViaIO:
		case T_CollateExpr:
		case T_Const:
		case T_DistinctExpr:
		case T_FieldSelect:
		case T_FuncExpr:
		case T_List:
		case T_MinMaxExpr:
		case T_NamedArgExpr:
		case T_NullIfExpr:
		case T_NullTest:
		case T_OpExpr:
		case T_RelabelType:
		case T_RowCompareExpr:
		case T_RowExpr:
		case T_ScalarArrayOpExpr:
		case T_SubscriptingRef:
		case T_Var:
			return check_functions_in_node(node, is_user_function, NULL) ||
				expression_tree_walker(node, has_user_code, NULL);
		default:
			return true;
	}
}

/* A walker of an expression.  A constant of unknown type takes that of its context. */
static bool
has_user_constant(Node *node, void *unused)
{
	const Const *constant = (Const *) node;

	if (node == NULL || !IsA(node, Const))
		return expression_tree_walker(node, has_user_constant, NULL);
	return !constant->constisnull &&
		(constant->consttype >= FirstNormalObjectId || constant->consttype == UNKNOWNOID);
}

/* Return the tree in a column of an index's row of pg_index, or NULL. */
static Node *
stored_tree(Relation index, AttrNumber column)
{
	bool		isnull;
	Datum		tree = SysCacheGetAttr(INDEXRELID, index->rd_indextuple, column, &isnull);

	return isnull ? NULL : stringToNode(TextDatumGetCString(tree));
}

/* Could computing the index's keys, or its predicate, run such code?  This runs none. */
bool
fx_index_has_user_code(Relation index)
{
	return has_user_code(stored_tree(index, Anum_pg_index_indexprs), NULL) ||
		has_user_code(stored_tree(index, Anum_pg_index_indpred), NULL);
}

/*
 * Could parsing the index's definition run such code?  Reading an array or a row
 * checks the domains in it, and the name of any user-defined type can come to
 * mean one of those.
 */
bool
fx_index_has_user_constant(Relation index)
{
	return has_user_constant((Node *) list_make2(stored_tree(index, Anum_pg_index_indexprs),
												 stored_tree(index, Anum_pg_index_indpred)), NULL);
}

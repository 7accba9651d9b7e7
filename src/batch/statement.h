/*-------------------------------------------------------------------------
 *
 * statement.h
 *	  The statements that are writing rows, and what kind each is.
 *
 *-------------------------------------------------------------------------
 */
#ifndef FX_STATEMENT_H
#define FX_STATEMENT_H

#include "executor/execdesc.h"
#include "lib/ilist.h"

typedef enum FxStatementKind
{
	FX_UNKNOWN_PLAN,
	FX_UPSERT,					/* has ON CONFLICT somewhere */
	FX_PLAIN_WRITE,				/* any other that is not one of these two: */
	FX_SOLE_INSERT,				/* the plan's top node, and its only write */
	FX_COPY_FROM,
} FxStatementKind;

typedef struct FxStatement
{
	dlist_node	link;
	MemoryContext context;		/* holds its IndexInfos */
	const PlannedStmt *plan;
	EState	   *estate;			/* NULL for COPY */
	bool		hooked;			/* our hooks saw it start */
	ItemPointerData contested;	/* the last row that may yet be withdrawn */

	/* Of a COPY, once policy.c has looked. */
	bool		triggers_known;
	bool		fires_after_trigger;
} FxStatement;

typedef void (*FxModifyVisitor) (ModifyTableState *node);

extern bool fx_is_copy_from(const PlannedStmt *plan);
extern void fx_statement_add_query(QueryDesc *query);
extern void fx_statement_add_copy(FxStatement *statement, const PlannedStmt *plan);
extern void fx_statement_remove(FxStatement *statement);
extern FxStatement *fx_statement_of(const IndexInfo *info);
extern FxStatementKind fx_statement_kind(const FxStatement *statement);
extern void fx_visit_modify_nodes(QueryDesc *query, FxModifyVisitor visit);

#endif							/* FX_STATEMENT_H */

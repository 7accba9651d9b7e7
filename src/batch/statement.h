/*-------------------------------------------------------------------------
 *
 * statement.h
 *	  The statements that are writing rows, and what kind each is.
 *
 *-------------------------------------------------------------------------
 */
#ifndef FX_STATEMENT_H
#define FX_STATEMENT_H

#include "commands/copy.h"
#include "commands/copyfrom_internal.h"
#include "executor/execdesc.h"
#include "lib/ilist.h"

typedef enum FxStatementKind
{
	FX_UNEXAMINED = 0,
	FX_UNKNOWN_PLAN,
	FX_SOLE_WRITE,				/* one node of the plan writes */
	FX_SEVERAL_WRITES,
	FX_COPY_FROM,
} FxStatementKind;

/* Starts as zero. */
typedef struct FxEarlyChecks
{
	uint64		entries;		/* batched, of unique keys */
	uint64		next;			/* the number at which those are flushed */
} FxEarlyChecks;

typedef struct FxStatement
{
	dlist_node	link;
	MemoryContext context;		/* holds its IndexInfos */
	const PlannedStmt *plan;	/* NULL for a subscriber's copy */
	EState	   *estate;			/* NULL for COPY */
	CopyFromState copy;			/* NULL unless it is the server's own COPY */
	bool		hooked;			/* our hooks saw it start */
	ErrorContextCallback *error_context;	/* as they found it */
	ExecProcNodeMtd run_with;	/* for query.c: a wrapped node's own function */

	/* Set by fx_statement_of(). */
	FxStatementKind kind;
	const ModifyTable *sole_write;
	bool		upserts;		/* it has ON CONFLICT somewhere */

	ItemPointerData contested;	/* the last row that may yet be withdrawn */
	FxEarlyChecks early_checks;
	List	   *reports;		/* for report.c */
} FxStatement;

/* The memory context of the running statement whose entries may wait, or NULL. */
extern MemoryContext fx_waiting_statement;

typedef void (*FxModifyVisitor) (ModifyTableState *node);

extern bool fx_is_copy_from(const PlannedStmt *plan);
extern FxStatement *fx_statement_add_query(QueryDesc *query);
extern void fx_statement_resume(const QueryDesc *query);
extern void fx_statement_add_copy(FxStatement *statement, const PlannedStmt *plan);
extern void fx_statement_remove(FxStatement *statement);
extern FxStatement *fx_statement_of(const IndexInfo *info);
extern FxStatement *fx_listed_statement(MemoryContext context);
extern ResultRelInfo *fx_statement_target(const FxStatement *statement, const IndexInfo *info);
extern void fx_visit_modify_nodes(QueryDesc *query, FxModifyVisitor visit);

#endif							/* FX_STATEMENT_H */

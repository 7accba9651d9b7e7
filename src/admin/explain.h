/*-------------------------------------------------------------------------
 *
 * explain.h
 *	  The lines that EXPLAIN ANALYZE gets for batched indexes.
 *
 *-------------------------------------------------------------------------
 */
#ifndef FX_EXPLAIN_H
#define FX_EXPLAIN_H

#include "commands/explain.h"
#include "compat/compat.h"

#if FX_CORE_HAS_EXPLAIN_HOOKS
#include "commands/explain_state.h"

extern void fx_explain_batches(PlanState *node, ExplainState *es);
#endif

#endif							/* FX_EXPLAIN_H */

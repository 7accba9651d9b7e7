/*-------------------------------------------------------------------------
 *
 * unbatched.h
 *	  Why an index never came before the batch policy.
 *
 *-------------------------------------------------------------------------
 */
#ifndef FX_UNBATCHED_H
#define FX_UNBATCHED_H

#include "batch/obstacle.h"
#include "batch/statement.h"

extern FxObstacle fx_obstacle_before_policy(Relation heap, Relation index);
extern void fx_explain_unbatched_query(const QueryDesc *query);
extern void fx_explain_unbatched_copy(const FxStatement *statement, Oid table);

#endif							/* FX_UNBATCHED_H */

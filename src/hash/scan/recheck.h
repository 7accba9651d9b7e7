/*-------------------------------------------------------------------------
 *
 * recheck.h
 *	  Rechecking a bitmap scan's rows against long arrays.
 *
 *-------------------------------------------------------------------------
 */
#ifndef FH_RECHECK_H
#define FH_RECHECK_H

#include "executor/execdesc.h"

extern void fh_replace_rechecks(QueryDesc *query);

#endif							/* FH_RECHECK_H */

/*-------------------------------------------------------------------------
 *
 * handler.h
 *	  The fasthash access method's description and options.
 *
 *-------------------------------------------------------------------------
 */
#ifndef FH_HANDLER_H
#define FH_HANDLER_H

#include "executor/execdesc.h"
#include "hash/storage/index.h"

extern void fh_init(void);
extern void fh_prepare_plan(QueryDesc *query);

#endif							/* FH_HANDLER_H */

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

extern void fh_prepare_plan(QueryDesc *query, uint64 scans_before);

#endif							/* FH_HANDLER_H */

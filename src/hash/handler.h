/*-------------------------------------------------------------------------
 *
 * handler.h
 *	  The fasthash access method's description and options.
 *
 *-------------------------------------------------------------------------
 */
#ifndef FH_HANDLER_H
#define FH_HANDLER_H

#include "base/method.h"
#include "executor/execdesc.h"

extern const FxMethod fh_method;

extern void fh_init(void);
extern void fh_prepare_plan(QueryDesc *query);

#endif							/* FH_HANDLER_H */

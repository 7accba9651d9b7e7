/*-------------------------------------------------------------------------
 *
 * recheck.h
 *	  Rechecking a bitmap scan's rows against long arrays.
 *
 *-------------------------------------------------------------------------
 */
#ifndef FH_RECHECK_H
#define FH_RECHECK_H

#include "access/amapi.h"

extern void fh_recheck_init(void);
extern void fh_recheck_expect(ambeginscan_function begin_scan);

#endif							/* FH_RECHECK_H */

/*-------------------------------------------------------------------------
 *
 * arbiter.h
 *	  Looking for an upsert's key, so that its insertion needs no second descent.
 *
 *-------------------------------------------------------------------------
 */
#ifndef FB_ARBITER_H
#define FB_ARBITER_H

#include "access/genam.h"

extern bool fb_get_tuple(IndexScanDesc scan, ScanDirection direction);

#endif							/* FB_ARBITER_H */

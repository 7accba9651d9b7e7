/*-------------------------------------------------------------------------
 *
 * vacuum.h
 *	  VACUUM.
 *
 *-------------------------------------------------------------------------
 */
#ifndef FH_VACUUM_H
#define FH_VACUUM_H

#include "access/genam.h"

extern IndexBulkDeleteResult *fh_bulk_delete(IndexVacuumInfo *info,
											 IndexBulkDeleteResult *stats,
											 IndexBulkDeleteCallback callback,
											 void *callback_state);
extern IndexBulkDeleteResult *fh_vacuum_cleanup(IndexVacuumInfo *info,
												IndexBulkDeleteResult *stats);

#endif							/* FH_VACUUM_H */

/*-------------------------------------------------------------------------
 *
 * handler.h
 *	  The fasthash access method's callbacks.
 *
 *-------------------------------------------------------------------------
 */
#ifndef FH_HANDLER_H
#define FH_HANDLER_H

#include "access/amapi.h"
#include "nodes/execnodes.h"
#include "nodes/pathnodes.h"
#include "shared/method.h"

/* handler.c */
extern const FxMethod fh_method;

extern void fh_init(void);

/* build.c */
extern void fh_build_init(void);
extern IndexBuildResult *fh_build(Relation heap, Relation index, IndexInfo *info);
extern void fh_build_empty(Relation index);
extern char *fh_build_phase_name(int64 phase);

/* insert.c */
extern bool fh_insert(Relation rel, Datum *values, bool *isnull, ItemPointer tid,
					  Relation heap, IndexUniqueCheck check, bool unchanged,
					  IndexInfo *info);

/* scan.c */
extern IndexScanDesc fh_begin_scan(Relation rel, int nkeys, int norderbys);
extern void fh_rescan(IndexScanDesc desc, ScanKey keys, int nkeys,
					  ScanKey orderbys, int norderbys);
extern bool fh_get_tuple(IndexScanDesc desc, ScanDirection direction);
extern int64 fh_get_bitmap(IndexScanDesc desc, TIDBitmap *bitmap);
extern void fh_end_scan(IndexScanDesc desc);

/* vacuum.c */
extern IndexBulkDeleteResult *fh_bulk_delete(IndexVacuumInfo *info,
											 IndexBulkDeleteResult *stats,
											 IndexBulkDeleteCallback callback,
											 void *callback_state);
extern IndexBulkDeleteResult *fh_vacuum_cleanup(IndexVacuumInfo *info,
												IndexBulkDeleteResult *stats);

/* planner.c */
extern void fh_planner_init(void);
extern void fh_cost_estimate(PlannerInfo *root, IndexPath *path, double loops,
							 Cost *startup, Cost *total, Selectivity *selectivity,
							 double *correlation, double *pages);

/* validate.c */
extern bool fh_validate(Oid opclass);

#endif							/* FH_HANDLER_H */

/*-------------------------------------------------------------------------
 *
 * build.h
 *	  Building an index: the callbacks, which take it through its phases.
 *
 *-------------------------------------------------------------------------
 */
#ifndef FH_BUILD_H
#define FH_BUILD_H

#include "access/genam.h"
#include "nodes/execnodes.h"

extern void fh_build_init(void);
extern IndexBuildResult *fh_build(Relation heap, Relation index, IndexInfo *info);
extern void fh_build_empty(Relation index);
extern char *fh_build_phase_name(int64 phase);

#endif							/* FH_BUILD_H */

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

/* Settings for tests. */
extern int	fh_debug_seed;
extern int	fh_debug_buffer_pages;
extern bool fh_debug_pack;
extern int	fh_debug_group_shift;

extern IndexBuildResult *fh_build(Relation heap, Relation index, IndexInfo *info);
extern void fh_build_empty(Relation index);
extern char *fh_build_phase_name(int64 phase);

#endif							/* FH_BUILD_H */

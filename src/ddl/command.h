/*-------------------------------------------------------------------------
 *
 * command.h
 *	  Seeing the commands that change a schema, and the indexes that they make.
 *
 *-------------------------------------------------------------------------
 */
#ifndef FX_COMMAND_H
#define FX_COMMAND_H

#include "catalog/objectaccess.h"
#include "tcop/utility.h"

extern PlannedStmt *fx_prepare_command(PlannedStmt *statement, const char *text, bool read_only_tree,
									   ProcessUtilityContext context, PlannedStmt *rewritten);
extern void fx_note_object_access(ObjectAccessType access, Oid catalog, Oid object, int column,
								  void *argument);

#endif							/* FX_COMMAND_H */

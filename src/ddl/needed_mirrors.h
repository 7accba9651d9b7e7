/*-------------------------------------------------------------------------
 *
 * needed_mirrors.h
 *	  Mirroring an operator class at the moment when a command needs it.
 *
 *-------------------------------------------------------------------------
 */
#ifndef FX_NEEDED_MIRRORS_H
#define FX_NEEDED_MIRRORS_H

#include "nodes/nodes.h"

extern void fx_mirror_for_command(Node *command, const char *text);

#endif							/* FX_NEEDED_MIRRORS_H */

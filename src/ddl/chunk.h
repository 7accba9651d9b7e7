/*-------------------------------------------------------------------------
 *
 * chunk.h
 *	  Giving the chunks of a TimescaleDB hypertable its constraints' method.
 *
 *-------------------------------------------------------------------------
 */
#ifndef FX_CHUNK_H
#define FX_CHUNK_H

#include "nodes/parsenodes.h"

extern void fx_copy_method_to_chunk(AlterTableStmt *command);

#endif							/* FX_CHUNK_H */

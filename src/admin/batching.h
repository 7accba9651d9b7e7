/*-------------------------------------------------------------------------
 *
 * batching.h
 *	  fasthash_batching().
 *
 *-------------------------------------------------------------------------
 */
#ifndef FX_BATCHING_H
#define FX_BATCHING_H

/* Was the library loaded by a command, and not when the session began? */
extern bool fx_loaded_by_command;

#endif							/* FX_BATCHING_H */

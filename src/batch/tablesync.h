/*-------------------------------------------------------------------------
 *
 * tablesync.h
 *	  Telling the first copy of a table, by a subscriber, from its other work.
 *
 *-------------------------------------------------------------------------
 */
#ifndef FX_TABLESYNC_H
#define FX_TABLESYNC_H

extern Oid	fx_table_being_copied(void);

#endif							/* FX_TABLESYNC_H */

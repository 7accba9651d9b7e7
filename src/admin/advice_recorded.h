/*-------------------------------------------------------------------------
 *
 * advice_recorded.h
 *	  The statements that pg_stat_statements has recorded in this database.
 *
 *-------------------------------------------------------------------------
 */
#ifndef FX_ADVICE_RECORDED_H
#define FX_ADVICE_RECORDED_H

#include "datatype/timestamp.h"
#include "nodes/pg_list.h"

typedef struct FxRecordedStatement
{
	int64		queryid;
	const char *text;
	int64		calls;
	int64		rows;
} FxRecordedStatement;

typedef struct FxRecording
{
	const char *unavailable;	/* a sentence that says why, or NULL */
	List	   *statements;		/* those whose text the caller may see */
	int64		hidden;			/* how many others there are */
	int64		evictions;
	bool		tracks_utility;
	TimestampTz since;			/* for this database, as far as is known */
} FxRecording;

extern FxRecording fx_read_recording(void);

#endif							/* FX_ADVICE_RECORDED_H */

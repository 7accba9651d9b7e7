/*-------------------------------------------------------------------------
 *
 * survey.h
 *	  Walking a whole index, to count its parts and to check them.
 *
 *-------------------------------------------------------------------------
 */
#ifndef FH_SURVEY_H
#define FH_SURVEY_H

#include "hash/storage/index.h"

/* Exact, unless the index changed during the walk. */
typedef struct FhSurvey
{
	int64		entries;		/* of rows, in chains, trees and the buffer */
	int64		slots;			/* in use or not */
	int64		bitmap_pages;
	int64		overflow_pages;
	int64		posting_pages;
	int64		free_pages;
	int			longest_chain;	/* in pages */
} FhSurvey;

extern int64 fh_count_buffered(FhIndex *index);
extern void fh_survey(FhIndex *index, FhSurvey *survey);

#endif							/* FH_SURVEY_H */

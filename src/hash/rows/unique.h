/*-------------------------------------------------------------------------
 *
 * unique.h
 *	  Keeping keys unique.  The index has only hashes, so keys come from the table.
 *
 *-------------------------------------------------------------------------
 */
#ifndef FH_UNIQUE_H
#define FH_UNIQUE_H

#include "hash/storage/index.h"

extern bool fh_insert_unique(FhIndex *index, const FhEntry *entry, Datum *values,
							 bool *isnull, IndexUniqueCheck mode);

#endif							/* FH_UNIQUE_H */

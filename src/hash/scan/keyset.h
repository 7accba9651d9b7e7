/*-------------------------------------------------------------------------
 *
 * keyset.h
 *	  The elements of an "= ANY" array, ready to be searched.
 *
 *-------------------------------------------------------------------------
 */
#ifndef FH_KEYSET_H
#define FH_KEYSET_H

#include "access/skey.h"
#include "hash/format/key.h"

/* Up to this many elements, the executor's linear search is as good. */
#define FH_SHORT_ARRAY	16

typedef struct FhKeySet
{
	int			nhashes;
	uint32	   *hashes;			/* the distinct ones, in order of arrival */
	int			nvalues;		/* nulls included */

	/* Private to keyset.c. */
	ScanKey		key;
	FhHasher	column;
	Datum	   *values;
	int		   *next;			/* for each value, another of its hash or -1 */
	struct fh_elements_hash *table;
} FhKeySet;

extern FhKeySet *fh_keyset_create(ScanKey key, Datum array, FhHasher elements,
								  FhHasher column);
extern int	fh_keyset_find(const FhKeySet *set, Datum value);

#endif							/* FH_KEYSET_H */

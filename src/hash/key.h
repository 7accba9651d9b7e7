/*-------------------------------------------------------------------------
 *
 * key.h
 *	  From an index key to its hash.  This is part of the disk format.
 *
 *-------------------------------------------------------------------------
 */
#ifndef FH_KEY_H
#define FH_KEY_H

#include "hash/index.h"

/* The support function that hashes one column's value. */
#define FH_HASH_PROC	1

/* Stands for the hash of a null. */
#define FH_NULL_HASH	0x6E756C6C

/* A one-to-one mix in which every bit affects every other. */
static inline uint32
fh_mix(uint32 value)
{
	value = (value ^ value >> 16) * 0x85EBCA6B;
	value = (value ^ value >> 13) * 0xC2B2AE35;
	return value ^ value >> 16;
}

/* Take the next column into a hash that starts as the index's seed. */
static inline uint32
fh_combine(uint32 hash, uint32 column_hash)
{
	return fh_mix(hash ^ column_hash);
}

/* Keep the tag of a combined hash from being zero. */
static inline uint32
fh_finish_hash(uint32 hash)
{
	return hash | ((uint16) hash == 0);
}

extern uint32 fh_hash_key(Relation index, uint32 seed, const Datum *values,
						  const bool *isnull);

#endif							/* FH_KEY_H */

/*-------------------------------------------------------------------------
 *
 * list.h
 *	  The code of a list of TIDs.  This is part of the disk format.
 *
 * A TID is taken as the number block * 2^offset_bits + offset - 1.  A list is a
 * string of bits, which fills each byte from its lowest bit.  A field, too, has
 * its lowest bit first.
 *
 * 	4 bits		offset_bits, with 2^offset_bits at most MaxOffsetNumber
 * 	6 bits		order, from 1 to 46
 * 	6 bits		n, at most 46
 * 	n bits		the first number
 * 	...			a gap for each further number
 * 	0 to 7 bits	zeros, to fill the last byte
 *
 * Other values are reserved.  To use one takes a feature bit, and so does raising
 * FH_LIST_TIDS or FH_MAX_LISTED.
 *
 * A gap is how many numbers are left out, in the exponential Golomb code of the
 * list's order.  If gap + 2^order has its highest 1 at bit b, that is b - order
 * zeros, a one, and the b lower bits.  So neighboring rows take 2 bits each, and
 * scattered ones about 2 bits more than the logarithm of their distance.
 *
 * For example, (2,1), (2,2) and (3,1), with 2 offset bits, are 8, 9 and 12.  In
 * order 1 the gaps of 0 and 2 are 1 0 and 01 00, and the list is the bytes 0x12,
 * 0x10, 0x98 and 0x00.
 *
 * Taking a TID out of a list never makes it longer under the same FhListCode: the
 * gap that replaces two is at most 2 bits longer than the longer of them, and the
 * other took at least 2.  Likewise the first number grows by no more bits than the
 * gap after it took.
 *
 *-------------------------------------------------------------------------
 */
#ifndef FH_LIST_H
#define FH_LIST_H

#include "hash/format/entry.h"

/* No gap takes more than 12 bytes. */
#define FH_LIST_BYTES	(FH_LIST_TIDS * 12)

/* The encoder writes whole words, and so needs this much room. */
#define FH_LIST_BUFFER	(FH_LIST_BYTES + 8)

/* Any valid code is right whose offset_bits suffice.  Which one is chosen is no part of the format. */
typedef struct FhListCode
{
	int			offset_bits;
	int			order;
} FhListCode;

extern FhListCode fh_list_choose_code(const FhTid *tids, int count);
extern int	fh_list_size(const FhTid *tids, int count, FhListCode code);
extern int	fh_list_encode(const FhTid *tids, int count, FhListCode code, uint8 *bytes);
extern bool fh_list_decode(const uint8 *bytes, int nbytes, FhTid *tids, int count);
extern FhListCode fh_list_code(const uint8 *bytes);
extern FhTid fh_list_first(const uint8 *bytes, int nbytes);

#endif							/* FH_LIST_H */

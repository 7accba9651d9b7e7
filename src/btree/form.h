/*-------------------------------------------------------------------------
 *
 * form.h
 *	  Forming an index tuple, without an allocation where the key is simple.
 *
 *-------------------------------------------------------------------------
 */
#ifndef FB_FORM_H
#define FB_FORM_H

#include "access/detoast.h"
#include "access/tupmacs.h"
#include "btree/order.h"
#include "utils/rel.h"

/* Room for a tuple of one short, fixed-width column. */
typedef union FbSmallTuple
{
	IndexTupleData header;
	char		bytes[FB_DATA_OFFSET + MAXALIGN(UUID_LEN)];
	double		force_align_d;
	int64		force_align_i64;
} FbSmallTuple;

/* Is fb_form_tuple() sure not to fail?  Whoever only looks at an index must not raise an insertion's error. */
static inline bool
fb_values_are_short(Relation index, const Datum *values, const bool *isnull)
{
	Size		size = 0;

	for (int i = 0; i < IndexRelationGetNumberOfAttributes(index); i++)
	{
		int			length = TupleDescAttr(RelationGetDescr(index), i)->attlen;

		if (!isnull[i])
			size += length == -1 ? toast_raw_datum_size(values[i]) :
				length == -2 ? strlen(DatumGetCString(values[i])) : (Size) length;
	}
	return size <= BLCKSZ / 4;
}

/* Form an index tuple, in small if it fits there and in new memory if not. */
static inline IndexTuple
fb_form_tuple(Relation index, Datum *values, bool *isnull, FbSmallTuple *small)
{
	TupleDesc	descriptor = RelationGetDescr(index);
	Form_pg_attribute column = TupleDescAttr(descriptor, 0);
	char	   *data = small->bytes + FB_DATA_OFFSET;

	if (descriptor->natts != 1 || isnull[0] ||
		column->attlen <= 0 || column->attlen > UUID_LEN)
		return index_form_tuple(descriptor, values, isnull);

	memset(small, 0, sizeof(*small));
	small->header.t_info = FB_DATA_OFFSET + MAXALIGN(column->attlen);
	if (column->attbyval)
		store_att_byval(data, values[0], column->attlen);
	else
		memcpy(data, DatumGetPointer(values[0]), column->attlen);

	return &small->header;
}

#endif							/* FB_FORM_H */

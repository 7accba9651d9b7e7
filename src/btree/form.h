/*-------------------------------------------------------------------------
 *
 * form.h
 *	  Forming an index tuple, without an allocation where the key is simple.
 *
 *-------------------------------------------------------------------------
 */
#ifndef FB_FORM_H
#define FB_FORM_H

#include "access/tupmacs.h"
#include "btree/order.h"

/* Room for a tuple of one short, fixed-width column. */
typedef union FbSmallTuple
{
	IndexTupleData header;
	char		bytes[FB_DATA_OFFSET + MAXALIGN(UUID_LEN)];
	double		force_align_d;
	int64		force_align_i64;
} FbSmallTuple;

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

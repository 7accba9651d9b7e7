/*-------------------------------------------------------------------------
 *
 * rowtype.h
 *	  Changes to a row type whose values a fasthash index has hashed.
 *
 *-------------------------------------------------------------------------
 */
#ifndef FX_ROWTYPE_H
#define FX_ROWTYPE_H

extern void fx_check_row_type(Oid relation, int level);

#endif							/* FX_ROWTYPE_H */

/*-------------------------------------------------------------------------
 *
 * advice_usage.h
 *	  What a text does with the key of an index.
 *
 *-------------------------------------------------------------------------
 */
#ifndef FX_ADVICE_USAGE_H
#define FX_ADVICE_USAGE_H

#include "admin/advice_tokens.h"

/* The names, as C strings, by which a query can reach an index's key. */
typedef struct FxKeyNames
{
	List	   *tables;			/* with parents, partitions, views and so on */
	List	   *columns;		/* a list of names for each column in the key */
} FxKeyNames;

extern bool fx_has_name(const List *names, const char *name);
extern bool fx_add_column_aliases(FxKeyNames *names, FxTokens text);
extern const char *fx_use_beyond_lookup(const FxKeyNames *names, FxTokens text);
extern bool fx_upserts_without_columns(FxTokens text);
extern bool fx_writes_to(const FxKeyNames *names, FxTokens text, const char *commands);

#endif							/* FX_ADVICE_USAGE_H */

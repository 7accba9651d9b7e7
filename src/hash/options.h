/*-------------------------------------------------------------------------
 *
 * options.h
 *	  The options of a fasthash index.
 *
 *-------------------------------------------------------------------------
 */
#ifndef FH_OPTIONS_H
#define FH_OPTIONS_H

#include "base/method.h"

extern void fh_options_init(const FxMethod *method);
extern bytea *fh_parse_options(Datum options, bool validate);

#endif							/* FH_OPTIONS_H */

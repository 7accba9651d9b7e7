/*-------------------------------------------------------------------------
 *
 * options.h
 *	  The options of a fasthash index.
 *
 *-------------------------------------------------------------------------
 */
#ifndef FH_OPTIONS_H
#define FH_OPTIONS_H

extern void fh_notice_changed_options(Oid relid);
extern bytea *fh_parse_options(Datum options, bool validate);

#endif							/* FH_OPTIONS_H */

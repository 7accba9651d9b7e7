/*-------------------------------------------------------------------------
 *
 * validate.h
 *	  Checking the definition of a fasthash operator class.
 *
 *-------------------------------------------------------------------------
 */
#ifndef FH_VALIDATE_H
#define FH_VALIDATE_H

extern bool fh_validate(Oid opclass);

#endif							/* FH_VALIDATE_H */

/*-------------------------------------------------------------------------
 *
 * user_code.h
 *	  Whether an index's expressions can run code that an ordinary role wrote.
 *
 *-------------------------------------------------------------------------
 */
#ifndef FX_USER_CODE_H
#define FX_USER_CODE_H

#include "utils/relcache.h"

extern bool fx_index_has_user_code(Relation index);
extern bool fx_index_has_user_constant(Relation index);

#endif							/* FX_USER_CODE_H */

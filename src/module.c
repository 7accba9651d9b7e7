/*-------------------------------------------------------------------------
 *
 * module.c
 *	  Library entry point: settings and hook registration.
 *
 * The library is loaded when a backend first opens one of its indexes, which
 * can be in the middle of any statement.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "base/activity.h"
#include "base/fault.h"
#include "btree/fastbtree.h"
#include "ddl/hooks.h"
#include "fmgr.h"
#include "hash/handler.h"
#include "hooks.h"
#include "utils/guc.h"

PG_MODULE_MAGIC;

#if PG_VERSION_NUM < 160000
void		_PG_init(void);
#endif

void
_PG_init(void)
{
	fx_activity_init();
	fx_hooks_init();
	fx_fault_init();
	fh_init();
	fb_init();
	fx_schema_init();

	MarkGUCPrefixReserved("fasthash");
}

/*-------------------------------------------------------------------------
 *
 * catalog_view.c
 *	  Letting pg_upgrade restore the extension's view into pg_catalog.
 *
 * No view can be created there without allow_system_table_mods.  Our scripts set
 * that, but pg_upgrade runs none: it declares each member of the extension by
 * itself.  The functions come first, and so have loaded the library.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "ddl/catalog_view.h"
#include "miscadmin.h"
#include "nodes/parsenodes.h"
#include "utils/guc.h"

/* If command is pg_upgrade's for that view, allow it until the transaction ends. */
void
fx_allow_catalog_view(const Node *command)
{
	const RangeVar *view;

	if (!IsBinaryUpgrade || !IsA(command, ViewStmt))
		return;

	view = ((const ViewStmt *) command)->view;
	if (view->schemaname != NULL && strcmp(view->schemaname, "pg_catalog") == 0 &&
		strcmp(view->relname, "fasthash_indexes") == 0)
		(void) set_config_option("allow_system_table_mods", "on", superuser() ? PGC_SUSET : PGC_USERSET,
								 PGC_S_SESSION, GUC_ACTION_LOCAL, true, 0, false);
}

/*-------------------------------------------------------------------------
 *
 * owner.c
 *	  Acting on behalf of the statement that made a batch.
 *
 * Any query that a statement calls can force its batches to be written: as
 * another role, under a function's SET clause, and inside an EXCEPTION block.
 * None of that may change how long we wait for a key, or what an error shows.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/xact.h"
#include "base/role.h"
#include "batch/owner.h"
#include "commands/copy.h"
#include "commands/copyfrom_internal.h"
#include "compat/compat.h"
#include "miscadmin.h"
#include "utils/guc_tables.h"
#include "utils/memutils.h"
#include "utils/resowner.h"
#include "utils/snapmgr.h"

/*
 * Describe the statement that is inserting just now.  The batch must be written
 * or dropped before the frames of context, which can be NULL, return.
 */
void
fx_owner_init(FxBatchOwner *owner, ErrorContextCallback *context, const char *copy_table,
			  bool unique)
{
	owner->subxact = GetCurrentSubTransactionId();
	GetUserIdAndSecContext(&owner->user, &owner->security);
	owner->holdoffs = InterruptHoldoffCount;
	owner->context = context;
	strlcpy(NameStr(owner->copy_table), copy_table ? copy_table : "", NAMEDATALEN);

	/* The server tells its level only by opening the next. */
	owner->nest_level = INT_MAX;
	if (unique)
	{
		owner->nest_level = NewGUCNestLevel() - 1;
		AtEOXact_GUC(true, owner->nest_level + 1);
	}
}

/* Could an error be caught before it aborts the given subtransaction? */
bool
fx_in_inner_subxact(SubTransactionId subxact)
{
	return GetCurrentSubTransactionId() != subxact && SubTransactionIsActive(subxact);
}

static const char *
value_as_text(struct config_generic *setting, const union config_var_val *value)
{
	switch (setting->vartype)
	{
		case PGC_BOOL:
			return value->boolval ? "on" : "off";
		case PGC_INT:
			return psprintf("%d", value->intval);
		case PGC_REAL:
			return psprintf("%.17g", value->realval);
		case PGC_ENUM:
			return config_enum_lookup_by_value(fx_enum_setting(setting), value->enumval);
		default:
			return value->stringval;
	}
}

/*
 * Until the current nest level ends, undo the changes to settings that were made
 * deeper than the given one.  The role and the transaction's modes are left out.
 */
static void
use_settings_of_level(int nest_level)
{
	int			count;
	struct config_generic **settings = fx_get_guc_variables(&count);

	for (int i = 0; i < count; i++)
	{
		const GucStack *first_change = NULL;

		for (const GucStack *change = settings[i]->stack;
			 change != NULL && change->nest_level > nest_level; change = change->prev)
			first_change = change;

		if (first_change != NULL && !(settings[i]->flags & GUC_NO_RESET_ALL))
			set_config_option(settings[i]->name, value_as_text(settings[i], &first_change->prior.val),
							  PGC_SUSET, PGC_S_SESSION, GUC_ACTION_SAVE, true, DEBUG5, false);
	}
}

/* Call a function as the owner's role and under its settings.  No page may be locked. */
void
fx_call_in_role(const FxBatchOwner *owner, FxOwnerCall call, void *arg)
{
	bool		needs_snapshot = !ActiveSnapshotSet();
	FxSavedRole saved;

	/* The switch has opened a level, and so has any subtransaction of ours. */
	fx_role_switch(&saved, owner->user, owner->security);
	if (saved.nest_level - 2 > owner->nest_level)
		use_settings_of_level(owner->nest_level);

	/* A key that is read back from the table may be in TOAST. */
	if (needs_snapshot)
		PushActiveSnapshot(GetTransactionSnapshot());
	call(arg);
	if (needs_snapshot)
		PopActiveSnapshot();
	fx_role_restore(&saved);
}

/*
 * The same in a subtransaction.  Returns the error that the function raises, in
 * TopTransactionContext, or NULL.
 *
 * Index entries are not transactional, so those that it wrote stay either way.
 */
ErrorData *
fx_call_as_owner(const FxBatchOwner *owner, FxOwnerCall call, void *arg)
{
	MemoryContext caller = CurrentMemoryContext;
	ResourceOwner resources = CurrentResourceOwner;
	ErrorData  *volatile error = NULL;

	BeginInternalSubTransaction(NULL);
	MemoryContextSwitchTo(caller);
	PG_TRY();
	{
		fx_call_in_role(owner, call, arg);
		ReleaseCurrentSubTransaction();
	}
	PG_CATCH();
	{
		MemoryContextSwitchTo(TopTransactionContext);
		error = CopyErrorData();
		FlushErrorState();
		RollbackAndReleaseCurrentSubTransaction();
	}
	PG_END_TRY();
	MemoryContextSwitchTo(caller);
	CurrentResourceOwner = resources;

	return error;
}

/* Add a line of the owner's COPY to the error's context, in the words that loaders parse. */
void
fx_report_copy_line(const FxBatchOwner *owner, uint64 line)
{
	CopyFromStateData copy = {.cur_relname = NameStr(owner->copy_table),.cur_lineno = line};

	CopyFromErrorCallback(&copy);
}

/*-------------------------------------------------------------------------
 *
 * owner.h
 *	  Acting on behalf of the statement that made a batch.
 *
 *-------------------------------------------------------------------------
 */
#ifndef FX_OWNER_H
#define FX_OWNER_H

/* The circumstances in which a batch's entries were made. */
typedef struct FxBatchOwner
{
	SubTransactionId subxact;
	Oid			user;
	int			security;
	int			nest_level;		/* of the settings; only for a unique index */
	uint32		holdoffs;		/* of interrupts */
	ErrorContextCallback *context;	/* what the statement was called from */
	NameData	copy_table;		/* the target of a COPY, or empty */
} FxBatchOwner;

typedef void (*FxOwnerCall) (void *arg);

extern void fx_owner_init(FxBatchOwner *owner, ErrorContextCallback *context,
						  const char *copy_table, bool unique);
extern bool fx_in_inner_subxact(SubTransactionId subxact);
extern void fx_call_in_role(const FxBatchOwner *owner, FxOwnerCall call, void *arg);
extern ErrorData *fx_call_as_owner(const FxBatchOwner *owner, FxOwnerCall call, void *arg);
extern void fx_report_copy_line(const FxBatchOwner *owner, uint64 line);

#endif							/* FX_OWNER_H */

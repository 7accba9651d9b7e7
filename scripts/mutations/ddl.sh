# shellcheck shell=bash
#
# Mutations of src/schema, of the checks of equality and of the planner's hook,
# for scripts/mutate.

mutation new-index-unchecked 055 ddl/command.c \
	'fx_check_equality(relation, IsBinaryUpgrade ? WARNING : ERROR);' '(void) 0;'
mutation trigger-only-loads 055 ddl/command.c \
	'prepare_command(command, NULL);' ''
mutation collation-ignored 055 opclass/equality.c \
	'	examine_function(column);' 'if (position < 0) examine_function(column);'
mutation row-type-unguarded 055 ddl/command.c \
	'fx_check_added_field(relation);' '(void) 0;'
mutation any-class-exists 086 opclass/restore.c \
	'missing_members(family, command->items) == NIL' 'true'
mutation key-needs-preloading 088 ddl/command.c \
	'fx_choose_key_methods(command);' 'if (text != NULL) fx_choose_key_methods(command);'
mutation option-resettable 057 ddl/command.c \
	'fx_check_method_option(relation);' '(void) 0;'
mutation copy-without-option 057 ddl/command.c \
	'fx_check_method_option(relid);' ''
mutation adopted-without-option 088 ddl/adopt.c \
	'fx_set_method_option(indexid);' ''
mutation adopts-any-class 057 ddl/adopt.c \
	'if (!column_has_defaults(index, i))' 'if (!column_has_defaults(index, i) && i < 0)'
mutation adopts-wrong-equality 057 ddl/adopt.c \
	'fx_check_equality(index, ERROR);' ''
mutation cached-command-changed 056 ddl/command.c \
	'command = copyObjectImpl(command);' '(void) 0;'
mutation constraint-not-saved 056 ddl/command.c \
	'fx_save_constraints((AlterTableStmt *) command);' ''
mutation partition-not-linked 056 ddl/retype.c \
	'ConstraintSetParentConstraint(own->oid, parent->oid, own->conrelid);' '(void) 0;'
mutation saved-outlives-rollback 056 module.c \
	'fx_forget_saved_constraints(subxact);' ''
mutation no-directions btree_plans btree/planner.c \
	'if (info->reverse_sort != NULL)' 'if (index != NULL)'
mutation mirrors-speak other_plans btree/planner.c \
	'return OidIsValid(cached_model(family, InvalidOid));' 'return false;'
mutation no-correlation hash_plans hash/planner.c \
	'correlation = slot.numbers[0];' ''
mutation stale-index-commits 055 ddl/rowtype.c \
	'check_dropped_field(lfirst(cell));' '(void) check_dropped_field;'
mutation undone-drop-refused 055 ddl/rowtype.c \
	'OidIsValid(get_atttype(dropped->relation, dropped->field))' 'false'
mutation row-type-unlocked 095 opclass/rowshape.c \
	'compute_shape(index, AccessShareLock)' 'compute_shape(index, NoLock)'
mutation row-type-locked-late 095 ddl/command.c \
	'(void) fx_lock_row_shape(relation);' '(void) 0;'
mutation any-file-is-rebuilt 095 ddl/rowtype.c \
	'!list_member_oid(dropped->built_since, file)' 'false'
mutation shape-checked-once 095 opclass/rowshape.c \
	'*checked_at != now &&' '*checked_at == 0 &&'
mutation shape-counts-fields 095 opclass/rowshape.c \
	'add_to_digest(walk, i + 1);' 'add_to_digest(walk, 1);'
mutation shape-unchecked-by-insert 095 hash/insert.c \
	'fh_check_row_shape(&index);' ''
mutation shape-unchecked-by-scan 095 hash/scan/probe.c \
	'fh_check_row_shape(index);' ''
mutation dropped-constraint-awaited 056 ddl/command.c \
	'fx_forget_constraint(constraint);' '(void) 0;'
mutation partition-not-inherited 056 ddl/retype.c \
	'->connoinherit = false' '->connoinherit = true'
mutation adopts-column-twice 056 ddl/adopt.c \
	'	check_distinct_columns(index, constraint);' '(void) check_distinct_columns;'
mutation adoption-simplifies 057 ddl/adopt.c \
	'!heap_attisnull(index->rd_indextuple, Anum_pg_index_indexprs, NULL)' 'RelationGetIndexExpressions(index) != NIL'
mutation foreign-key-meets-ours 096 ddl/command.c \
	'fx_hide_unfit_indexes((AlterTableStmt *) command);' ''
mutation index-stays-hidden 096 ddl/foreign_key.c \
	'set_valid(lfirst_oid(cell), true);' '(void) 0;'
mutation hidden-outlives-rollback 096 module.c \
	'fx_forget_hidden_indexes(subxact);' ''
mutation mirror-needs-no-hashes 098 opclass/equality.c \
	'examine_operator(column, equality);' '(void) 0;'
mutation part-needs-no-hashes 098 opclass/equality.c \
	'examine_operator(column, entry->eq_opr);' '(void) 0;'
mutation anybodys-list-counts 097 ddl/managed.c \
	'getExtensionOfObject(RelationRelationId, listid) != extension' 'false'
mutation chunk-gets-btree 097 ddl/command.c \
	'fx_copy_method_to_chunk((AlterTableStmt *) command);' '(void) 0;'
mutation new-column-taken-to-fit 096 ddl/alter.c \
	'type = LookupTypeNameOid(NULL, &name, true);' '(void) name;'
mutation hides-without-privilege 087 ddl/foreign_key.c \
	'&& may_refer_to(target, key)' '&& (may_refer_to(target, key) || true)'
mutation adopts-for-another-table 087 ddl/command.c \
	'fx_check_adopted_index(constraint);' ''

# shellcheck shell=bash
#
# Mutations of src/schema, of the checks of equality and of the planner's hook,
# for scripts/mutate.

mutation new-index-unchecked 055 schema/hooks.c \
	'fx_check_equality(relation, IsBinaryUpgrade ? WARNING : ERROR);' '(void) 0;'
mutation trigger-only-loads 055 schema/hooks.c \
	'prepare_command(((EventTriggerData *) fcinfo->context)->parsetree, NULL);' ''
mutation collation-ignored 055 shared/equality.c \
	'	examine_collation(column);' 'if (position < 0) examine_collation(column);'
mutation mirror-unlocked mirror_race schema/mirror.c \
	'LockDatabaseObject(OperatorFamilyRelationId, model, 0, ShareUpdateExclusiveLock);' \
	''
mutation any-class-exists 086 schema/restore.c \
	'missing_members(family, command->items) == NIL' 'true'
mutation no-directions btree_plans btree/planner.c \
	'if (info->reverse_sort != NULL)' 'if (index != NULL)'
mutation mirrors-speak other_plans btree/planner.c \
	'return OidIsValid(model_of(family, InvalidOid));' 'return false;'
mutation no-correlation hash_plans hash/planner.c \
	'correlation = slot.numbers[0];' ''

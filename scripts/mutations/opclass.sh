# shellcheck shell=bash
#
# Mutations of the mirroring in src/opclass and of its restores, for scripts/mutate.

mutation mirror-unlocked mirror_race opclass/link.c \
	'LockDatabaseObject(OperatorFamilyRelationId, family, 0, ShareUpdateExclusiveLock);' ''
mutation mirror-owned-by-caller 092 opclass/mirror.c \
	'fx_create_op_object(&mirror, work->mirrors->extension.owner);' \
	'fx_create_op_object(&mirror, GetUserId());'
mutation mirror-not-linked 094 opclass/link.c \
	'recordDependencyOn(address, &model->address, DEPENDENCY_AUTO);' '(void) 0;'
mutation mirror-stays-behind 094 opclass/link.c \
	'follow_model(&mirrors, &object);' '(void) follow_model;'
mutation mirror-ignores-our-move 094 opclass/link.c \
	'mirrors.extension.schema != old.schema' 'false'
mutation restored-mirror-not-linked 094 opclass/link.c \
	'link_declared_class(&mirrors, &object);' '(void) link_declared_class;'
mutation stray-mirror-lost 094 opclass/link.c \
	'|| find_stray_mirror(mirrors, model, &mirror)' '|| (false && find_stray_mirror(mirrors, model, &mirror))'
mutation extension-stays-linked 094 opclass/link.c \
	'deleteDependencyRecordsForClass(address->classId, address->objectId, address->classId, DEPENDENCY_AUTO);' ''
mutation drop-always-skipped 093 opclass/restore.c \
	'!command->missing_ok || ' ''
mutation catalog-mirror-not-upgraded 086 opclass/mirror.c \
	'mirror.schema == PG_CATALOG_NAMESPACE' 'false'
mutation catalog-view-not-upgraded 086 ddl/command.c \
	'fx_allow_catalog_view(command);' ''
mutation wrong-index-scanned 098 base/planner.c \
	'fx_is_sound(index, fx_state_get(index, method))' 'true'
mutation wrong-index-enforces 098 hash/insert.c \
	'fx_check_enforceable(rel, &index.state->base);' ''
mutation field-types-unrecorded 095 opclass/rowshape.c \
	'add_to_digest(walk, type);' ';'
mutation field-collations-unrecorded 095 opclass/rowshape.c \
	'!get_collation_isdeterministic(collation)' 'false'

# shellcheck shell=bash disable=SC2154
#
# Mutations of src/admin and of the inspection of partitions, for scripts/mutate.
# Those that 075 catches need PostgreSQL 18.

mutation replace-unlike admin_replace admin/substitute.c \
	'	check_same_entries(old, new);' 'if (old == new) check_same_entries(old, new);'
mutation replace-other-equality admin_replace admin/substitute.c \
	' || fx_key_equality(old, i) != new->equalities[i]' ''
mutation replace-other-collation admin_replace admin/substitute.c \
	'old->rd_indcollation[i] != new->rd_indcollation[i]' 'false'
mutation replace-invalid admin_replace admin/substitute.c \
	'check_usable(old, new, new);' ''
mutation replace-key-any-class admin_replace admin/substitute.c \
	'!= GetDefaultOpClass(type, am)' '== type'
mutation replace-key-fastbtree admin_replace admin/substitute.c \
	'new->am != BTREE_AM_OID && new->model == BTREE_AM_OID' 'false'
mutation replace-under-any-parent admin_replace admin/replace.c \
	'fx_check_substitute_under(above, old, new);' ''
mutation replace-loses-dependencies admin_replace admin/replace.c \
	'restore_dependencies(own);' 'restore_dependencies(list_truncate(own, 0));'
mutation replace-keeps-dependencies admin_replace admin/replace.c \
	'(void) take_dependencies(pair->old, bare);' ''
mutation replace-stays-clustered admin_replace admin/replace.c \
	'if (clustered)' 'if (clustered && !bare)'
mutation replace-by-anybody admin_replace admin/replace.c \
	'!has_privs_of_role(GetUserId(), form->relowner)' 'false'
mutation replace-no-recheck admin_locks admin/replace.c \
	'IndexGetRelation(old, true) != table || IndexGetRelation(new, true) != table' 'false'
mutation replace-no-method-option 075 admin/replace.c \
	'&& fx_is_fasthash(pair->new)' '&& false'
mutation replace-any-foreign-key 075 admin/substitute.c \
	'!op_in_opfamily(operators[key], new->families[i])' 'false'
mutation advice-ignores-hashes 076 admin/advice_rules.c \
	'!op_hashjoinable(fx_key_equality(index, column), index->rd_opcintype[column])' 'false'
mutation advice-ignores-replacement 076 admin/advice_rules.c \
	'if (obstacle != NULL)' 'if (false)'
mutation advice-undo-loses-options 076 admin/advice_statements.c \
	'options = isnull ?' 'options = true ?'
mutation advice-ignores-long-scans 079_advice_evidence admin/advice_rules.c \
	'#define RANGE_KEYS			2' '#define RANGE_KEYS 20'
mutation advice-ignores-standbys 079_advice_evidence admin/advice_counters.c \
	'|| has_physical_sender()' '|| (has_physical_sender() && false)'
mutation advice-ignores-hidden-texts 079_advice_evidence admin/advice_evidence.c \
	'recording->hidden > 0' 'false'
mutation advice-ignores-evictions 079_advice_evidence admin/advice_evidence.c \
	'recording->evictions > 0' 'false'
mutation advice-ignores-reset 079_advice_evidence admin/advice_evidence.c \
	'workload->counted_seconds < ENOUGH_SECONDS' 'false'
mutation advice-calls-any-member 079_advice_evidence admin/advice_recorded.c \
	'form->prolang == ClanguageId && ' ''
mutation advice-waits-for-readers 079_advice_evidence admin/advice_statements.c \
	'"2s"' '"0"'
mutation advice-ignores-views 079_advice_queries admin/advice_queries.c \
	'== RELKIND_VIEW' '== RELKIND_SEQUENCE'
mutation advice-ignores-predicate 079_advice_queries admin/advice_evidence.c \
	'!is_key_not_null(index, lfirst(cell))' '!is_key_not_null(index, lfirst(cell)) && false'
mutation advice-takes-join-for-value 079_advice_queries admin/advice_usage.c \
	'joins = has_join(text)' 'joins = has_join(text) && false'
mutation advice-ignores-deep-strings 079_advice_queries admin/advice_tokens.c \
	'incomplete = lexer.texts != NIL' 'incomplete = false'
mutation advice-swallows-timeout 079_advice_queries admin/advice_attempt.c \
	' || code == ERRCODE_LOCK_NOT_AVAILABLE' ''
mutation advice-ignores-track-utility 079_advice_evidence admin/advice_evidence.c \
	'!recording->tracks_utility' 'false'
mutation advice-uses-runners-path 076 admin/advice_statements.c \
	'= pg_catalog, pg_temp"' '= pg_catalog, public"'
mutation advice-ignores-row-security 076 admin/advice_estimate.c \
	'== RLS_ENABLED' '== -1'
mutation verify-gets-round-revoke 092 admin/verify.c \
	'fx_check_verify_privilege(method);' ''
mutation verify-all-gets-round-revoke 092 admin/verify_all.c \
	'fx_check_verify_privilege(index->method);' ''
mutation namesake-taken-for-ours 092 base/extension.c \
	'getExtensionOfObject(ProcedureRelationId, function) == extension' 'OidIsValid(extension)'
mutation verify-one-partition 077 admin/verify.c \
	'find_inheritance_children(indexid, NoLock)' \
	'list_truncate(find_inheritance_children(indexid, NoLock), 1)'
mutation replace-by-partial admin_replace admin/substitute.c \
	'fx_is_partial(old) != fx_is_partial(new)' 'false'
mutation replace-as-caller admin_replace admin/substitute.c \
	'table->rd_rel->relowner' '(Oid) 10'
mutation replace-unfit-for-old-snapshots admin_snapshots admin/substitute.c \
	'	check_usable_by_all(table, old, new);' '(void) check_usable_by_all;'
mutation replace-keeps-check-xmin admin_snapshots admin/replace.c \
	'form->indcheckxmin = false;' ''
mutation replace-managed 097 admin/substitute.c \
	'if (extension != NULL)' 'if (false)'
mutation replace-drops-namesake 097 admin/replace.c \
	'SearchSysCacheExists1(RELOID, ObjectIdGetDatum(index))' 'false'
mutation reader-becomes-owner 087 admin/inspect.c \
	'inspection->as_owner ? owner : GetUserId()' 'owner'
mutation reader-runs-owners-code 087 admin/verify.c \
	'!inspection->as_owner && fx_index_has_user_code(inspection->index)' 'false'
mutation predicate-taken-for-harmless 087 admin/user_code.c \
	'has_user_code(stored_tree(index, Anum_pg_index_indpred), NULL)' 'false'
mutation domain-taken-for-harmless 087 admin/user_code.c \
	'case T_Var:' 'case T_Var: case T_CoerceToDomain:'
mutation volatile-taken-for-harmless 087 admin/user_code.c \
	'form->provolatile != PROVOLATILE_IMMUTABLE' 'false'
mutation replaceable-taken-for-harmless 087 admin/user_code.c \
	'!superuser_arg(form->proowner)' 'false'
mutation sql-taken-for-harmless 087 admin/user_code.c \
	'form->prolang != ClanguageId' 'false'
mutation advice-runs-domain-check 087 admin/advice_rules.c \
	'&& fx_index_has_user_constant(part->index)' '&& false'
mutation anybody-picks-seed 087 module.c \
	'&fh_debug_seed, 0, 0, PG_INT32_MAX,
							PGC_SUSET' '&fh_debug_seed, 0, 0, PG_INT32_MAX, PGC_USERSET'
((major >= 18)) || mutation advice-costs-time 079_advice_evidence admin/advice_rules.c \
	'candidate->queries.rows_trickled >= FX_BULK_ROWS' 'false'

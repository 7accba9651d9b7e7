/*
 * What cppcheck needs to know of the server's macros.
 */
#define Assert(condition) assert(condition)
#define PG_TRY() if (setjmp(0) == 0)
#define PG_CATCH() else
#define PG_FINALLY()
#define PG_END_TRY()
#define PG_RE_THROW() abort()
#define PG_FUNCTION_ARGS FunctionCallInfo fcinfo
#define PG_USED_FOR_ASSERTS_ONLY
#define PG_MODULE_MAGIC_EXT(...) extern int module_magic
#define PGDLLEXPORT
#define INT64_FORMAT "%ld"
#define UINT64_FORMAT "%lu"
#define FLEXIBLE_ARRAY_MEMBER
#define ERROR 21
#define elog(level, ...) do { report(__VA_ARGS__); if ((level) >= ERROR) abort(); } while (0)
#define ereport(level, ...) elog(level, __VA_ARGS__)
#define foreach(cell, list) for (cell = list_head(list); cell; cell = lnext(list, cell))
#define dlist_foreach(iter, list) for (dlist_start(&iter, list); dlist_next(&iter);)
#define dlist_foreach_modify(iter, list) dlist_foreach(iter, list)
#define pg_attribute_always_inline inline
#define pg_attribute_noreturn()
#define pg_attribute_printf(format, arguments)
#define pg_noinline

/*-------------------------------------------------------------------------
 *
 * module.c
 *	  Library entry point: settings and hook registration.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "fmgr.h"

PG_MODULE_MAGIC;

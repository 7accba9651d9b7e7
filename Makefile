# Build, install and test the fasthash extension with PGXS:
#
#   make && make install && make installcheck
#
# The targets listed in TASKS need no installed server.  Those that run one
# set it up privately, through scripts/; PG=17 chooses its version.

PG_CONFIG ?= pg_config

TASKS = test coverage torture demo bench bench-docs lint format dist

# The top of the source tree, which in a VPATH build is not the current directory.
top := $(or $(VPATH),$(patsubst %/,%,$(dir $(firstword $(MAKEFILE_LIST)))))
ifneq ($(top),.)
VPATH := $(top)
endif

# The files that match the given patterns, relative to the top.
tree = $(sort $(patsubst $(top)/%,%,$(wildcard $(addprefix $(top)/,$(1)))))

ifneq ($(filter-out $(TASKS),$(or $(MAKECMDGOALS),all)),)

EXTENSION = fasthash
DATA_built = fasthash--1.0--1.2.sql
DATA = $(filter-out $(DATA_built),$(call tree,fasthash--*.sql fasthash--*.control))
PGFILEDESC = "fasthash - fasthash and fastbtree index access methods"

MODULE_big = fasthash
OBJS = $(patsubst %.c,%.o,$(call tree,src/*.c src/*/*.c src/*/*/*.c))
PG_CPPFLAGS = -I$(top)/src
SHLIB_LINK = -lm

REGRESS = $(basename $(notdir $(call tree,sql/*.sql)))
REGRESS_OPTS = --load-extension=fasthash
REGRESS_PREP = regress-includes
ISOLATION = $(basename $(notdir $(call tree,specs/*.spec)))
ISOLATION_OPTS = --load-extension=fasthash
TAP_TESTS = 1

PGXS := $(shell $(PG_CONFIG) --pgxs)
ifeq ($(wildcard $(PGXS)),)
$(error PostgreSQL's development files were not found: install them, or set PG_CONFIG)
endif
include $(PGXS)

ifeq ($(filter 15 16 17 18 19,$(MAJORVERSION)),)
$(error fasthash supports PostgreSQL 15 to 19, but $(PG_CONFIG) belongs to $(VERSION))
endif

override PROVE_FLAGS += -I t/lib

$(OBJS) $(OBJS:.o=.bc): $(call tree,src/*.h src/*/*.h src/*/*/*.h) | object-dirs

# What is new in 1.2 is written once for both updates.
fasthash--1.0--1.2.sql: fasthash--1.0--1.2.sql.in fasthash--1.1--1.2.sql
	sed '1,/^-- Shared part:/d' $(word 2,$^) | cat $< - >$@

# A VPATH build starts without the directories that the objects go to.
object-dirs:
	@$(MKDIR_P) $(sort $(dir $(OBJS)))

# The tests read their shared includes relative to the build directory.
regress-includes:
	@$(MKDIR_P) sql
	@for f in $(call tree,sql/*.psql); do \
		test -e $$f || ln -s '$(abspath $(top))'/$$f $$f || exit; \
	done

.PHONY: object-dirs regress-includes

endif

test demo:
	@$(top)/scripts/$@ $(PG)

coverage:
	@$(top)/scripts/test --coverage $(PG)

# For example: make torture PG=18 DURATION=1800 SEED=7
torture:
	@$(top)/scripts/torture $(PG) $(DURATION:%=--seconds=%) $(SEED:%=--seed=%)

# For example: make bench PG="15 18" BENCH="--quick uuid"
bench:
	@$(top)/scripts/bench $(PG) $(BENCH)

bench-docs:
	@perl $(top)/bench/report.pl --docs

# The archive for PGXN holds what is committed, less what .gitattributes leaves
# out, under the version in META.json.
dist: name = fasthash-$(shell sed -n 's/^  "version": "\(.*\)",/\1/p' $(top)/META.json)
dist:
	git -C $(top) archive --prefix=$(name)/ --output='$(CURDIR)/$(name).zip' HEAD

lint format:
	@$(top)/scripts/$@

.PHONY: $(TASKS)

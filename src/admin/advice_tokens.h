/*-------------------------------------------------------------------------
 *
 * advice_tokens.h
 *	  The text of a statement or a function, as tokens.
 *
 *-------------------------------------------------------------------------
 */
#ifndef FX_ADVICE_TOKENS_H
#define FX_ADVICE_TOKENS_H

#include "nodes/pg_list.h"

typedef enum FxTokenKind
{
	FX_TOKEN_END,				/* before and after each statement */
	FX_TOKEN_WORD,				/* a keyword or a name, in lower case */
	FX_TOKEN_QUOTED,			/* a name that was in double quotes */
	FX_TOKEN_NUMBER,
	FX_TOKEN_VALUE,				/* a string or a parameter */
	FX_TOKEN_SYMBOL				/* an operator or punctuation */
} FxTokenKind;

typedef enum FxClause
{
	FX_CLAUSE_OTHER,
	FX_CLAUSE_WITH,
	FX_CLAUSE_OUTPUT,			/* the list of a SELECT */
	FX_CLAUSE_FROM,
	FX_CLAUSE_CONDITION,		/* WHERE, HAVING, or the ON of a join */
	FX_CLAUSE_SORT				/* ORDER, GROUP or PARTITION BY, or DISTINCT */
} FxClause;

typedef struct FxToken
{
	FxTokenKind kind;
	FxClause	clause;
	const char *text;			/* empty but for names and symbols */
	int			open;			/* the "(" or END that this token lies within */
	int			close;			/* of a "(" or END: the token that ends it */
} FxToken;

/* There are at least FX_TOKEN_MARGIN END tokens at either end, so a reader can look around. */
#define FX_TOKEN_MARGIN 4

typedef struct FxTokens
{
	FxToken    *tokens;
	int			count;
	bool		incomplete;		/* are its deepest strings left out? */
} FxTokens;

extern FxTokens fx_tokenize(const char *text);
extern bool fx_token_in(const FxToken *token, const char *words);

static inline bool
fx_token_is_name(const FxToken *token)
{
	return token->kind == FX_TOKEN_WORD || token->kind == FX_TOKEN_QUOTED;
}

#endif							/* FX_ADVICE_TOKENS_H */

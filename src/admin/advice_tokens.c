/*-------------------------------------------------------------------------
 *
 * advice_tokens.c
 *	  Splitting a text into tokens, and telling which clause each is in.
 *
 * The server's scanner and parser do not serve here.  They raise errors, and our
 * texts need not be SQL: pg_stat_statements writes "interval $1", and a function
 * can be in any language.  Any string may hold a query, so its contents are
 * split too, and follow the text as a statement of their own.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include <ctype.h>

#include "admin/advice_tokens.h"
#include "lib/stringinfo.h"
#include "miscadmin.h"
#include "parser/scansup.h"

#define OPERATOR_CHARACTERS "+-*/<>=~!@#%^&|`?"

/* Each level of strings within strings takes a pass over them, and a copy. */
#define MAX_NESTING 16

typedef struct FxLexer
{
	FxTokens	result;
	int			room;
	List	   *texts;			/* the strings found at this level of nesting */
} FxLexer;

/* Is a token one of these keywords or symbols, which single spaces separate? */
bool
fx_token_in(const FxToken *token, const char *words)
{
	size_t		length = strlen(token->text);

	if (token->kind != FX_TOKEN_WORD && token->kind != FX_TOKEN_SYMBOL)
		return false;
	for (const char *at = words; (at = strstr(at, token->text)) != NULL; at++)
	{
		if ((at == words || at[-1] == ' ') && (at[length] == ' ' || at[length] == '\0'))
			return true;
	}
	return false;
}

static void
add_token(FxLexer *lexer, FxTokenKind kind, const char *text)
{
	FxTokens   *result = &lexer->result;

	/* A list of values says no more than its first. */
	if ((kind == FX_TOKEN_VALUE || kind == FX_TOKEN_NUMBER) &&
		fx_token_in(&result->tokens[result->count - 1], ",") && result->tokens[result->count - 2].kind == kind)
	{
		result->count--;
		return;
	}
	if (result->count == lexer->room)
	{
		lexer->room *= 2;
		result->tokens = repalloc_huge(result->tokens, lexer->room * sizeof(FxToken));
	}
	result->tokens[result->count++] = (FxToken)
	{
		.kind = kind,.text = text
	};
}

static bool
is_letter(char c)
{
	return IS_HIGHBIT_SET(c) || isalnum((unsigned char) c) || c == '_';
}

/* Each function from here to read_token() is given where something starts, and returns its end. */
static const char *
skip_comment(const char *at)
{
	int			depth = 0;

	do
	{
		int			step = strncmp(at, "/*", 2) == 0 ? 1 : strncmp(at, "*/", 2) == 0 ? -1 : 0;

		depth += step;
		at += step != 0 ? 2 : 1;
	} while (depth > 0 && *at != '\0');
	return at;
}

/* Read a string or a quoted name.  With escapes, as in E'...', "\n" becomes a space. */
static const char *
read_quoted(FxLexer *lexer, const char *at, bool escapes)
{
	char		quote = *at++;
	StringInfoData contents;

	initStringInfo(&contents);
	for (; *at != '\0' && (*at != quote || at[1] == quote); at++)
	{
		bool		escaped = escapes && *at == '\\' && at[1] != '\0';

		if (escaped || *at == quote)
			at++;
		appendStringInfoChar(&contents, escaped && is_letter(*at) ? ' ' : *at);
	}

	/* In other languages than SQL, double quotes make a string. */
	if (quote == '\'' || strchr(contents.data, ' ') != NULL)
		lexer->texts = lappend(lexer->texts, pstrdup(contents.data));
	if (quote == '\'')
		add_token(lexer, FX_TOKEN_VALUE, "");
	else
	{
		truncate_identifier(contents.data, contents.len, false);
		add_token(lexer, FX_TOKEN_QUOTED, pstrdup(contents.data));
	}
	pfree(contents.data);

	return *at != '\0' ? at + 1 : at;
}

/* Read a parameter or a dollar-quoted string. */
static const char *
read_dollar(FxLexer *lexer, const char *at)
{
	const char *end = at + 1;
	const char *tag;
	const char *closing;

	add_token(lexer, FX_TOKEN_VALUE, "");
	while (is_letter(*end))
		end++;
	if (*end != '$')
		return end;

	tag = pnstrdup(at, ++end - at);
	closing = strstr(end, tag);
	if (closing == NULL)
		return end;
	lexer->texts = lappend(lexer->texts, pnstrdup(end, closing - end));
	return closing + strlen(tag);
}

static const char *
read_word(FxLexer *lexer, const char *at)
{
	const char *end = at;

	while (is_letter(*end) || *end == '$')
		end++;
	if (isdigit((unsigned char) *at))
		add_token(lexer, FX_TOKEN_NUMBER, "");
	else
		add_token(lexer, FX_TOKEN_WORD, downcase_truncate_identifier(at, (int) (end - at), false));
	return end;
}

/* Read an operator or punctuation.  OPERATOR(schema.=) becomes a plain =. */
static const char *
read_symbol(FxLexer *lexer, const char *at)
{
	FxToken    *next = &lexer->result.tokens[lexer->result.count];
	size_t		length = strncmp(at, "::", 2) == 0 ? 2 : 1;

	if (*at == ')' && fx_token_in(next - 3, "operator") && fx_token_in(next - 2, "("))
	{
		next[-3] = next[-1];
		lexer->result.count -= 2;
		return at + 1;
	}
	if (*at == '.' && fx_token_in(next - 3, "operator") && fx_token_in(next - 2, "("))
	{
		lexer->result.count--;
		return at + 1;
	}

	/* Of several rows of values, keep the first. */
	if (*at == ')' && next[-1].kind == FX_TOKEN_VALUE && fx_token_in(next - 2, "(") && fx_token_in(next - 3, ",") &&
		fx_token_in(next - 4, ")") && next[-5].kind == FX_TOKEN_VALUE && fx_token_in(next - 6, "("))
	{
		lexer->result.count -= 3;
		return at + 1;
	}

	if (strchr(OPERATOR_CHARACTERS, *at) != NULL)
	{
		while (at[length] != '\0' && strchr(OPERATOR_CHARACTERS, at[length]) != NULL &&
			   strncmp(at + length, "--", 2) != 0 && strncmp(at + length, "/*", 2) != 0)
			length++;
	}
	add_token(lexer, FX_TOKEN_SYMBOL, pnstrdup(at, length));
	return at + length;
}

static const char *
read_token(FxLexer *lexer, const char *at)
{
	if (scanner_isspace(*at))
		return at + 1;
	if (strncmp(at, "--", 2) == 0)
		return at + strcspn(at, "\r\n");
	if (strncmp(at, "/*", 2) == 0)
		return skip_comment(at);
	if (*at == '\'' || *at == '"')
		return read_quoted(lexer, at, false);
	if ((*at == 'e' || *at == 'E') && at[1] == '\'')
		return read_quoted(lexer, at + 1, true);
	if (*at == '$')
		return read_dollar(lexer, at);
	if (is_letter(*at))
		return read_word(lexer, at);
	if (*at != ';')
		return read_symbol(lexer, at);
	add_token(lexer, FX_TOKEN_END, "");
	return at + 1;
}

/* The clause that a token is in, if the one before it was in clause. */
static FxClause
clause_at(const FxToken *token, FxClause clause)
{
	if (token->kind != FX_TOKEN_WORD || fx_token_in(token - 1, ". as"))
		return fx_token_in(token, "select") ? FX_CLAUSE_OUTPUT : clause;

	if (fx_token_in(token, "with") && (token[-1].kind == FX_TOKEN_END || fx_token_in(token - 1, "(")))
		return FX_CLAUSE_WITH;
	if (fx_token_in(token, "select"))
		return FX_CLAUSE_OUTPUT;
	if (fx_token_in(token, "from join") && !fx_token_in(token - 1, "distinct"))
		return FX_CLAUSE_FROM;
	if (fx_token_in(token, "where having") || (fx_token_in(token, "on") && clause == FX_CLAUSE_FROM))
		return FX_CLAUSE_CONDITION;
	if (fx_token_in(token, "by") || (fx_token_in(token, "distinct") && !fx_token_in(token - 1, "is not")))
		return FX_CLAUSE_SORT;
	if (fx_token_in(token, "returning") || (fx_token_in(token, "conflict") && fx_token_in(token - 1, "on")) ||
		(fx_token_in(token, "insert update delete merge") && clause == FX_CLAUSE_WITH))
		return FX_CLAUSE_OTHER;
	return clause;
}

/* Fill in each token's clause and parentheses.  The end of a statement closes all that are open. */
static void
mark_structure(FxTokens text)
{
	FxToken    *tokens = text.tokens;
	FxClause	clause = FX_CLAUSE_OTHER;
	int			open = 0;

	for (int i = 1; i < text.count; i++)
	{
		if (tokens[i].kind == FX_TOKEN_END)
		{
			for (; tokens[open].kind != FX_TOKEN_END; open = tokens[open].open)
				tokens[open].close = i;
			tokens[open].close = i;
			tokens[i].open = tokens[i].close = open = i;
			clause = FX_CLAUSE_OTHER;
			continue;
		}
		if (fx_token_in(&tokens[i], ")") && tokens[open].kind != FX_TOKEN_END)
		{
			tokens[open].close = i;
			clause = tokens[open].clause;
			open = tokens[open].open;
		}
		tokens[i].clause = clause = clause_at(&tokens[i], clause);
		tokens[i].open = open;
		if (fx_token_in(&tokens[i], "("))
			open = i;
	}
}

/* Split any text into tokens.  This looks up no name, and accepts all input. */
FxTokens
fx_tokenize(const char *text)
{
	FxLexer		lexer = {.room = 32,.texts = list_make1(pstrdup(text))};

	lexer.result.tokens = palloc(lexer.room * sizeof(FxToken));
	for (int i = 0; i < FX_TOKEN_MARGIN; i++)
		add_token(&lexer, FX_TOKEN_END, "");
	for (int depth = 0; depth <= MAX_NESTING && lexer.texts != NIL; depth++)
	{
		List	   *texts = lexer.texts;
		ListCell   *cell;

		lexer.texts = NIL;
		foreach(cell, texts)
		{
			for (const char *at = lfirst(cell); *at != '\0'; at = read_token(&lexer, at))
				CHECK_FOR_INTERRUPTS();
			add_token(&lexer, FX_TOKEN_END, "");
		}
		list_free_deep(texts);
	}
	lexer.result.incomplete = lexer.texts != NIL;
	for (int i = 1; i < FX_TOKEN_MARGIN; i++)
		add_token(&lexer, FX_TOKEN_END, "");

	mark_structure(lexer.result);
	return lexer.result;
}

/*-------------------------------------------------------------------------
 *
 * advice_attempt.h
 *	  Reading something that may fail, or take locks, without harm to the whole call.
 *
 *-------------------------------------------------------------------------
 */
#ifndef FX_ADVICE_ATTEMPT_H
#define FX_ADVICE_ATTEMPT_H

extern bool fx_attempt_read(void (*reader) (void *), void *argument);

#endif							/* FX_ADVICE_ATTEMPT_H */

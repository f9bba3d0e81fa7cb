/*
 * Built twice, as libraries whose code has the same addresses and whose frames differ in size.
 */
void pass_on(void (*callee)(void), void *filler);

void pass_on(void (*callee)(void), void *filler)
{
	void *volatile frame[WORDS];
	for (void *volatile *word = frame; word < frame + WORDS; word++)
		*word = filler;
	callee();
	frame[0] = frame[1];
}

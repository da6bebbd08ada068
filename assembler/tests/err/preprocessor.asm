#define PAIR(a, b) a ## b
#defien X 1 // error
#define BAD(a) #b // error
#if 1 + // error
#elif 1 / 0 // error
#else
#else // error
#endif
#endif // error
#error this family is not supported // error
s_nop PAIR(1) // error
s_nop PAIR(1, +) // error
#ifdef PAIR // error

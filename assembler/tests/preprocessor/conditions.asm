#define TWO 2
#define HAS_TWO defined(TWO)
#define SQUARE(x) ((x) * (x))
#if SQUARE(TWO + 1) == 9 && defined TWO && !defined(THREE) && HAS_TWO && !UNKNOWN
arithmetic
#endif
#if -1 < 0u
signed
#elif -1 > 0u && 0xFFFFFFFFFFFFFFFF > 0 && (1 ? -1 : 0u) > 0
unsigned
#else
neither
#endif
#if (-8 >> 1) == -4 && -7 / 2 == -3 && -7 % 2 == -1 && ~0 == -1 && 010 == 8 && 1 << 2 + 1 == 8
signs
#endif
#if 0 && 1 / 0 || (1 ? 2 : 1 / 0) == 2 && (1 | 2 ^ 3 & 4) == 3
lazy
#endif
#if 0
#if 1 / 0
#unknown
#else
#error skipped
#endif
#elif 1
second
#elif 1 / 0
#endif
#
  #  ifndef TWO
absent
  #  else
present
  #  endif

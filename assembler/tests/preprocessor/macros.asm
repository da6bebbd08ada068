#define ONE 1
#define SELF SELF + ONE
#define PING PONG
#define PONG PING
#define ID(x) x
#define TWICE(x) x x
#define APPLY(f, x) f(x)
#define NAME_ONLY ID
#define NOTHING
#define NO_ARGUMENTS() none
#define SPACED (x) x
SELF PING PONG ID(ID(ONE)) ID(ID)(2) NAME_ONLY(3) ID + 4
APPLY(TWICE, (a, b)) ID() NO_ARGUMENTS() SPACED ID(SELF)
before ID
(next line) TWICE(over
two) after
#define LEFT(a) a * RIGHT
#define RIGHT(a) LEFT(a)
LEFT(2)(9)
#define MINUS -
-MINUS ID(+)+ NOTHING
#define QUOTE(x) #x
#define QUOTE_VALUE(x) QUOTE(x)
QUOTE(ONE  +  "a\n") QUOTE_VALUE(ONE + ID( 2 )) QUOTE()
#define JOIN(a, b) a ## b
#define JOIN3(a, b, c) a ## b ## c
#define REGISTER(n) ttmp ## n
JOIN(O, NE) JOIN(ONE, ONE) JOIN(, x) JOIN(x, ) JOIN(,) JOIN(a b, c d) JOIN(<, <) REGISTER(12)
JOIN3(1, , 3) JOIN3(, , 3) JOIN3(1, , ) JOIN3(, 2, 3)
#define CALL(f, ...) f(__VA_ARGS__)
#define LOG(first, rest...) log(first, ## rest)
CALL(g) CALL(g, 1, (2, 3)) CALL(JOIN, x, y) LOG(a) LOG(a, ONE, 2)
#undef ONE
ONE spl\
it /* a comment
over lines */ same_line // a comment \
that goes on
last

s_nop 0
/* never closed // error
s_nop 1

#pragma once
#include "shader.inc"
#define COHERENT scope:SCOPE_SYS
#define WAIT s_wait_idle

function spin
L_AGAIN:
  s_getreg_b32 tmp, hwreg(HW_REG_WAVE_STATUS, 24, 1)
  s_cbranch_scc1 L_AGAIN
end

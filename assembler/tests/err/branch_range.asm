L_BACK:
  s_branch L_TOO_FAR // error
  s_branch L_FARTHEST
for var i = 0; i < 32765; i ++
  s_nop 0
end
  s_branch L_BACK
  s_branch L_BACK // error
L_FARTHEST:
L_TOO_FAR:

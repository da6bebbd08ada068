shader main
  s_nop 0
  wave_size(32) // error
  hwreg(1) // error
  return // error
end
s_nop 0 // error

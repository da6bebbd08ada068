shader main
  asic(VI) // error
  s_barrier
end

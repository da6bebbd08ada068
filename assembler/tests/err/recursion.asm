function forever(n)
  forever(n + 1) // error
end
forever(0)

-- Calls two functions in turn for arg[1] seconds of CPU time, and prints the first one's share.
return function(first, second)
  local in_first, in_both = 0, 0
  while in_both < (tonumber(arg[1]) or 1) do
    local start = os.clock()
    first()
    in_first = in_first + os.clock() - start
    second()
    in_both = in_both + os.clock() - start
  end
  print(("%.2f"):format(100 * in_first / in_both))
end

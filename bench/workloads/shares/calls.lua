-- first() makes very many small calls and tail calls, second() runs one loop with no call in it.
local function add(a, b) return a + b end
local function twice(a) return add(a, a) end
local function first()
  local s = 0
  for i = 1, 200000 do s = add(s, twice(i)) end
  return s
end
local function second()
  local x = 1.5
  for i = 1, 400000 do x = (x * x + i) % 7.25 end
  return x
end
require "compare"(first, second)

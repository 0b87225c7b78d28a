-- first() runs very many small ops, second() a few large ones.
local text = ("abc def "):rep(2500)
local function first()
  local s = 0
  for i = 1, 1000000 do s = s + i; s = s ~ 5; s = s - 3 end
  return s
end
local function second() for _ = 1, 30 do text:gsub("%a+", "x") end end
require "compare"(first, second)

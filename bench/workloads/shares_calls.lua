-- cheap() makes very many small calls and tail calls, heavy() runs one loop with no call in it.
-- Unprofiled, it prints the true share of cheap with all that it calls.
local function add(a, b) return a + b end
local function twice(a) return add(a, a) end
local function cheap()
  local s = 0
  for i = 1, 200000 do s = add(s, twice(i)) end
  return s
end
local function heavy()
  local x = 1.5
  for i = 1, 400000 do x = (x * x + i) % 7.25 end
  return x
end
local c, h = 0, 0
for _ = 1, tonumber(arg[1]) or 40 do
  local t = os.clock(); cheap(); local u = os.clock(); heavy()
  c, h = c + u - t, h + os.clock() - u
end
print(("%.1f"):format(100 * c / (c + h)))

-- cheap() runs very many small ops, heavy() a few large ones.
-- Unprofiled, it prints cheap's true share.
local text = ("abc def "):rep(2500)
local function cheap()
  local s = 0
  for i = 1, 1000000 do s = s + i; s = s ~ 5; s = s - 3 end
  return s
end
local function heavy() for _ = 1, 30 do text:gsub("%a+", "x") end end
local c, h = 0, 0
for _ = 1, tonumber(arg[1]) or 40 do
  local t = os.clock(); cheap(); local u = os.clock(); heavy()
  c, h = c + u - t, h + os.clock() - u
end
print(("%.1f"):format(100 * c / (c + h)))

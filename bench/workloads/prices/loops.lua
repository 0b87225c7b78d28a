-- The loops that Lua's prices are fitted to. Each runs in turn with recording off and on, for
-- arg[1] seconds in all. It prints each loop's name, and its CPU time with recording off.
local opscope = require "opscope"
local numbers, words = {}, {}
for i = 1, 3000 do numbers[i], words[i] = i * 31 % 1009, "word=" .. i end

local Point = {}
Point.__index = Point
function Point:moved(by) return self.x + by end
local function gcd(a, b) if b == 0 then return a end return (gcd(b, a % b)) end
local function count_down(n) if n > 0 then return count_down(n - 1) end end

local function loop_floats()
  local x, y = 0.1, 0.1
  for _ = 1, 150000 do x, y = x * 0.5 - y * y + 0.1, x * y + 0.2 end
end
local function loop_branches()
  for first = 1, 2000 do
    local n = first
    while n ~= 1 do n = n % 2 == 0 and n // 2 or 3 * n + 1 end
  end
end
local function loop_moves()
  local a, b, c = 1, 2, 3
  for _ = 1, 300000 do a, b, c = b, c, a end
end
local function loop_lists()
  local items = table.move(numbers, 1, 700, 1, {})
  for i = 1, #items do
    for j = 1, i do
      if items[j] > items[i] then items[i], items[j] = items[j], items[i] end
    end
  end
end
local function loop_tables()
  local counts = {}
  for _ = 1, 25 do
    for _, word in pairs(words) do counts[word] = (counts[word] or 0) + 1 end
  end
  return counts
end
local function loop_fields()
  local point = { x = 0, y = 0 }
  for _ = 1, 200000 do point.x, point.y = point.y + 1, point.x end
  return point
end
local function loop_builtins()
  for i = 1, 50000 do math.max(math.floor(i / 3), math.abs(i)) end
end
local function loop_text()
  for i = 1, 15000 do words[i % 3000 + 1]:upper():match("=(%d+)") end
end
local function loop_recursion()
  for i = 1, 15000 do gcd(i + 5000, 987) end
end
local function loop_tail_calls()
  for _ = 1, 1500 do count_down(100) end
end
local function loop_methods()
  local point = setmetatable({ x = 1 }, Point)
  for i = 1, 100000 do point:moved(i) end
end
local function loop_callbacks()
  table.sort(table.move(numbers, 1, 3000, 1, {}), function(a, b) return a > b end)
end
local function loop_closures()
  for i = 1, 25000 do (function() return { i } end)() end
end
local function loop_yields()
  for _ in coroutine.wrap(function() for i = 1, 30000 do coroutine.yield(i) end end) do end
end
local function loop_native()
  for _ = 1, 30 do table.concat(words, ","):reverse() end
end

local loops = {
  loop_floats = loop_floats, loop_branches = loop_branches, loop_moves = loop_moves,
  loop_lists = loop_lists, loop_tables = loop_tables, loop_fields = loop_fields,
  loop_builtins = loop_builtins, loop_text = loop_text, loop_recursion = loop_recursion,
  loop_tail_calls = loop_tail_calls, loop_methods = loop_methods, loop_callbacks = loop_callbacks,
  loop_closures = loop_closures, loop_yields = loop_yields, loop_native = loop_native,
}
local times = {}
while os.clock() < tonumber(arg[1]) do
  for name, loop in pairs(loops) do
    local start = os.clock()
    loop()
    times[name] = (times[name] or 0) + os.clock() - start
    opscope.start()
    loop()
    opscope.stop()
  end
end
for name, seconds in pairs(times) do print(name, seconds) end

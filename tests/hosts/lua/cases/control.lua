-- Every way into and out of a frame, and every op that Lua runs as part of another.
local total = 0
local function add(n) total = total + (n or 1) return total end

local function count(...) return select("#", ...) end
local function upto(limit, i) if i < limit then return i + 1 end end
local function loops(...)
  for _ in upto, 3, 0 do add() end
  for _ in upto, 0, 0 do add() end
  for _, v in ipairs{...} do if v > 1 and v ~= 3 then add(v) else add(v or 0) end end
  for i = 3, 1, -1 do if i == 2 then break end end
  return count(...)
end
local function spin() repeat add() until total % 4 == 0 end

local object = setmetatable({}, {
  __index = function(_, key) return add(#key) end,
  __add = function() return math.abs(-1) end,
  __lt = function() return rawequal(add() % 3, 0) end,
  __concat = function() return "" end,
  __call = function(_, n) return add(n) end,
  __close = function() add() end,
})
local function compare() repeat until object < object end
local function through_call(n) return object(n) end
local function metamethods()
  add(object.key + (object + 1) + ("1" + 1) + #(object .. "a" .. object .. "b"))
  compare()
  return through_call(2)
end

local function closes(fails)
  local _ <close> = object
  local _ <close> = object
  if fails then error "closing" end
  return add()
end
local function fail(n) if n == 0 then error "deep" end fail(n - 1) end
local function catches(n) return pcall(fail, n) end
local function errors()
  catches(0) catches(5)
  xpcall(fail, function(e) add() return e end, 2)
  pcall(closes, true) pcall(closes) closes()
  pcall(function() return {} < {} end)
end

local function upper(s) return s:upper() end
local function forward(s) return upper(s) end
local function callbacks()
  table.sort({5, 3, 8, 1}, function(a, b) return a < b end)
  string.gsub("abc", ".", upper)
  string.gsub("abc", ".", forward)
  string.gsub("abc", ".", function(s) return s:gsub(".", spin) end)
end

local function pause(n) return coroutine.yield(n) end
local function step(_, i) pause() return upto(2, i) end
local pausing = setmetatable({}, {__lt = function() return pause() end, __close = pause})
local function task(inner)
  for _ in step, nil, 0 do spin() end
  if pausing < pausing then add() end
  pcall(function() pause() fail(1) end)
  do local _ <close> = pausing end
  while inner and coroutine.resume(inner) do coroutine.yield() end
  local _ <close> = object
  fail(1)
end
local function coroutines()
  local outer, inner = coroutine.create(task), coroutine.create(task)
  while coroutine.resume(outer, inner) do add() end
  coroutine.close(outer)
  coroutine.resume(coroutine.create(task))
  local ones = coroutine.wrap(function() while true do pause(1) end end)
  local keys = setmetatable({}, {__index = ones})
  for _ = 1, 3 do add(keys.any) end
end

for _ = 1, 3 do
  loops(1, 2, 3) spin() spin() metamethods() errors() callbacks() coroutines()
end
print(total)

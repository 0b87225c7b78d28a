-- first() pulls values through two coroutines, one of them recursive. second() packs and unpacks.
local function walk(depth)
  if depth > 0 then
    walk(depth - 1)
    coroutine.yield(depth)
    walk(depth - 1)
  end
end

local function running_total(values)
  local total = 0
  for value in values do
    total = total + value
    coroutine.yield(total)
  end
end

local function first()
  local totals, odd = coroutine.create(running_total), 0
  local _, total = coroutine.resume(totals, coroutine.wrap(function() walk(14) end))
  while total do
    odd = odd + total % 2
    _, total = coroutine.resume(totals)
  end
  return odd
end

local layout = "<" .. ("i4"):rep(100)
local record = ("abcd"):rep(100)
local function second()
  for _ = 1, 1200 do record = layout:pack(table.unpack({ layout:unpack(record) }, 1, 100)) end
end

require "compare"(first, second)

-- first() works through metamethods: arithmetic, comparison, and a proxy's fields.
-- second() searches text.
local Vector = {}
local function vector(x, y) return setmetatable({ x = x, y = y }, Vector) end
function Vector.__add(a, b) return vector(a.x + b.x, a.y + b.y) end
function Vector.__len(a) return a.x * a.x + a.y * a.y end
function Vector.__lt(a, b) return #a < #b end

local fields = { moves = 0 }
local proxy = setmetatable({}, {
  __index = function(_, key) return fields[key] end,
  __newindex = function(_, key, value) fields[key] = value end,
})

local function first()
  local at, step, edge = vector(0, 0), vector(1, 2), vector(300, 400)
  for _ = 1, 10000 do
    at = at < edge and at + step or step
    proxy.moves = proxy.moves + 1
  end
end

local text = ("2024-05-17 12:00:01 INFO request served in 12 ms\n"):rep(300)
local function second()
  for _ = 1, 8 do text:find("%d+ ms\n%s*ERROR") end
  return text:upper():gsub("%u+", "%0:")
end

require "compare"(first, second)

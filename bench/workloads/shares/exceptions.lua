-- first() raises errors through several frames, and catches them.
-- second() sieves primes, in a loop with no call.
local function parse(field)
  return tonumber(field) or error({ field = field })
end

local function store(counts, field)
  local number = parse(field)
  assert(number < 30, "too large")
  counts[number] = (counts[number] or 0) + 1
end

local function first()
  local counts, failures, fields = {}, 0, { "12", "x", "7", "", "40" }
  for i = 1, 15000 do
    if not pcall(store, counts, fields[i % 5 + 1]) then failures = failures + 1 end
  end
  return failures
end

local function second()
  local is_prime = {}
  for i = 1, 120000 do is_prime[i] = true end
  for i = 2, 120000 do
    if is_prime[i] then
      for multiple = i * i, 120000, i do is_prime[multiple] = false end
    end
  end
end

require "compare"(first, second)

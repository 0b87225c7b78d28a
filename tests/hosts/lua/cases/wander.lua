-- Wanders up and down a deep stack by every kind of call. With the argument "yield" it yields on
-- the way; with any other, it calls a C function that does nothing in the same places.
local pause = ({ yield = coroutine.yield, stay = os.clock })[arg[1]]
local seed = 1
local function random(n)
  seed = seed * 16807 % 2147483647
  return math.floor(seed / 256) % n
end
local steps, fuel = {}, 0
local function step(depth) return steps[1 + random(math.min(#steps, 2 + math.floor(depth / 12)))] end
local function goes_on(depth)
  if random(3) == 0 then pause() end
  fuel = fuel - 1
  return fuel > 0 and random(100) > depth / 2
end
local function plain(depth)
  while goes_on(depth) do step(depth)(depth + 1) end
end
local function other(depth)
  if goes_on(depth) then step(depth)(depth + 1) end
  pause()
end
local function tail(depth) return step(depth)(depth) end
local function fails(depth)
  if goes_on(depth) then step(depth)(depth + 1) end
  if random(4) == 0 then error "up" end
end
local function catches(depth)
  while goes_on(depth) do pcall(step(depth), depth + 1) end
end
local function iterates(depth)
  for _ in step(depth), depth + 1 do end
end
steps = { plain, other, tail, catches, fails, iterates }
if _VERSION == "Lua 5.1" then -- It cannot yield across `pcall` or an iterator.
  steps, pcall = { plain, other, tail }, function(f, ...) f(...) end
end
local co = coroutine.create(function()
  for _ = 1, 10 do
    fuel = 600
    pcall(plain, 0)
  end
end)
while coroutine.resume(co) do end

-- Makes and frees coroutines, stacks and functions while the sampler looks at them.
local opscope = require "opscope"

local function down(depth)
  if depth == 0 then return coroutine.yield(0) end
  return 1 + down(depth - 1)
end

local function work(round)
  local fiber = coroutine.wrap(down)
  fiber(round % 200)
  if round % 2 == 0 then fiber(0) end
  pcall(load("local sum = 0 for i = 1, 300 do sum = sum + i end error(sum + " .. round .. ")"))
end

for _ = 1, 10 do
  opscope.start()
  for round = 1, 200 do work(round) end
  collectgarbage()
  opscope.stop()
end

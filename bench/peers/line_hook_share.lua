-- Runs a workload under a line hook that reads the clock, as profilers written in Lua do, and
-- prints the share that it gives to cheap.
local script = table.remove(arg, 1)
local names, number = { [0] = "main" }, 0
for line in io.lines(script) do
  number = number + 1
  names[number] = line:match("^local function (cheap)") or line:match("^local function (heavy)")
end

local times, running, last = { main = 0, cheap = 0, heavy = 0 }, "main", os.clock()
debug.sethook(function()
  times[running] = times[running] + os.clock() - last
  running = names[debug.getinfo(2, "S").linedefined] or running -- A callee counts for its caller.
  last = os.clock()
end, "l")
dofile(script)
debug.sethook()
print(("%.1f"):format(100 * times.cheap / (times.cheap + times.heavy)))

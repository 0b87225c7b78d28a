-- Runs a workload under a line hook that reads the clock, as profilers written in Lua do, and
-- prints the share that it gives to `first`.
local script = table.remove(arg, 1)
local names, number = { [0] = "main" }, 0
for line in io.lines(script) do
  number = number + 1
  names[number] = line:match("^local function (first)") or line:match("^local function (second)")
end

local times, running, last = { main = 0, first = 0, second = 0 }, "main", os.clock()
debug.sethook(function()
  times[running] = times[running] + os.clock() - last
  running = names[debug.getinfo(2, "S").linedefined] or running -- A callee counts for its caller.
  last = os.clock()
end, "l")
dofile(script)
debug.sethook()
print(("%.1f"):format(100 * times.first / (times.first + times.second)))

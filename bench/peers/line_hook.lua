-- A line profiler as Lua's own library allows it: loaded first, it times each line that follows.
local seconds, last_line, last_time = {}, nil, 0
local clock, getinfo = os.clock, debug.getinfo

debug.sethook(function(_, line)
  if last_line then seconds[last_line] = (seconds[last_line] or 0) + clock() - last_time end
  last_line = getinfo(2, "S").short_src .. ":" .. line
  last_time = clock()
end, "l")

return seconds

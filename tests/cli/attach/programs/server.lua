io.stdout:setvbuf "line"
local function step() end
local function handle(count)
  for _ = 1, count do step() end
end
local function serve()
  while true do
    local line = io.read() -- @read
    if not line then break end
    handle(tonumber(line))
    print "done"
  end
end
print "ready"
coroutine.wrap(serve)()

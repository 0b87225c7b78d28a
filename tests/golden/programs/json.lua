-- Encodes and decodes with dkjson, as many times as the argument says.
local json = require "dkjson"

local function items()
  for i = 1, 50 do
    coroutine.yield { id = i, name = 'item "' .. i, tags = { "a", "b", i * 0.5 }, ok = i % 2 == 0 }
  end
end

for _ = 1, tonumber(arg[1]) do
  local list = {}
  for item in coroutine.wrap(items) do list[#list + 1] = item end
  -- Without `keyorder`, the text would follow the order of a table, which differs in each run.
  local text = json.encode(list, { keyorder = { "id", "name", "tags", "ok" } })
  print(#json.decode(text), (pcall(json.encode, { print })))
end

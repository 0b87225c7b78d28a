-- A real library (Debian's lua-dkjson): about 5 million ops a round.
local json = require "dkjson"
local items = {}
for i = 1, 2000 do
  items[i] = { id = i, name = 'item "' .. i, tags = { "a", "b", i * 0.5 }, ok = i % 2 == 0 }
end
for _ = 1, tonumber(arg[1]) or 4 do assert(#json.decode(json.encode(items)) == 2000) end

-- Ordinary code: first() finds an edit distance, second() counts words with patterns.
local log = {}
for i = 1, 2500 do
  log[i] = ("GET /page/%d took %d ms for user%d"):format(i * 7919 % 503, i, i % 37)
end
local from = { table.concat(log, "", 1, 8):byte(1, -1) }
local to = { table.concat(log, "", 9, 16):byte(1, -1) }

local function first()
  local above = {}
  for j = 0, #to do above[j] = j end
  for i = 1, #from do
    local row = { [0] = i }
    for j = 1, #to do
      local change = from[i] == to[j] and 0 or 1
      row[j] = math.min(above[j] + 1, row[j - 1] + 1, above[j - 1] + change)
    end
    above = row
  end
  return above[#to]
end

local function second()
  local seen, words = {}, {}
  for _, line in ipairs(log) do
    for word in line:lower():gmatch("%w+") do seen[word] = (seen[word] or 0) + 1 end
  end
  for word in pairs(seen) do words[#words + 1] = word end
  table.sort(words)
  return table.concat(words, ",")
end

require "compare"(first, second)

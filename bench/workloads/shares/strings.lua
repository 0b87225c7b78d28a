-- first() builds strings piece by piece, second() multiplies matrices.
local function first()
  local rows = {}
  for i = 1, 1200 do
    local row = "<tr>"
    for j = 1, 6 do row = row .. "<td>" .. i * j .. "</td>" end
    rows[#rows + 1] = row .. ("<td>%5.1f</td></tr>"):format(i / 3)
  end
  return table.concat(rows, "\n")
end

local size, matrix = 70, {}
for i = 1, size do
  matrix[i] = {}
  for j = 1, size do matrix[i][j] = i / j end
end

local function second()
  local trace = 0
  for i = 1, size do
    local row = matrix[i]
    for j = 1, size do
      local sum = 0
      for k = 1, size do sum = sum + row[k] * matrix[k][j] end
      if i == j then trace = trace + sum end
    end
  end
  return trace
end

require "compare"(first, second)

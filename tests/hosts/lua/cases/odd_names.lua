-- Expected: 7 distinct chunks, each run 3 times (21 runs). Every report is produced, JSON is valid
-- UTF-8, and no name splits a line, a folded frame or a Callgrind record.
-- The next line holds a raw Latin-1 byte, which the source view must survive. Prints "21".
-- dÈj‡
local names = { "@caf\xe9.lua", "@caf\xe8.lua", "@Êï∞ÊçÆ.lua", "@a;b 12.lua", "@two\nlines.lua",
                "@(1) q\"\\|.lua", "@" .. ("d/"):rep(200) .. "long.lua" }
local n = 0
for _, name in ipairs(names) do
  local f = assert(load("local x = ...\nreturn x + 1", name))
  for _ = 1, 3 do n = f(n) end
end
print(n)

-- Expected: leaf 2*N calls (N = arg[1] or 500000), dive 5001 calls, 5001 frames deep.
-- An aggregated profile is about the same size for N and 10*N, and under 1 MB here; the report
-- writer survives the deep stack. Prints "1000000<TAB>5000" by default.
local function leaf(x) return x + 1 end
local function dive(d) if d == 0 then return 0 end return 1 + dive(d - 1) end
local n = 0
for _ = 1, tonumber(arg[1]) or 500000 do
  for _ = 1, 2 do n = leaf(n) end
end
print(n, dive(5000))

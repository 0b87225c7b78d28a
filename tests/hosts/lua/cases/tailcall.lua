-- Expected: even 100001 calls, odd 100000, after 1, burn 1. Stack depth stays under 10.
-- after() (0.2 s CPU) is a child of the main chunk, never of even/odd. Prints "true".
local odd
local function even(n) if n == 0 then return true end return odd(n - 1) end
function odd(n) if n == 0 then return false end return even(n - 1) end
local function burn(s) local t = os.clock() + s; while os.clock() < t do end end
local function after() burn(0.2) end
local r = even(200000)
after()
print(r)

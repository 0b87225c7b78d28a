-- first() calls the methods of small objects, some of them inherited. second() sorts numbers.
local Account = {}
Account.__index = Account
function Account.new(class, balance) return setmetatable({ balance = balance }, class) end
function Account:available() return self.balance end
function Account:deposit(amount) self.balance = self.balance + amount end
function Account:pay(other, amount)
  if self:available() >= amount then
    self:deposit(-amount)
    other:deposit(amount)
  end
end

local Credit = setmetatable({ limit = 50 }, Account)
Credit.__index = Credit
function Credit:available() return Account.available(self) + self.limit end

local function first()
  local accounts = {}
  for i = 1, 200 do accounts[i] = (i % 3 == 0 and Credit or Account):new(i) end
  for i = 1, 25000 do accounts[i % 200 + 1]:pay(accounts[i * 7 % 200 + 1], i % 90) end
end

local numbers = {}
for i = 1, 12000 do numbers[i] = i * 7919 % 12007 end
local function second() table.sort(table.move(numbers, 1, #numbers, 1, {})) end

require "compare"(first, second)

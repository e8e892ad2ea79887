-- Put before every script, after the prelude.
local GUESTS_DUE = 'sd:due:guests'

-- How many of the conversations with a turn in hand are guests'.
local function guests_due()
  for _, each in ipairs(redis.call('SMEMBERS', GUESTS_DUE)) do
    if not redis.call('ZSCORE', 'sd:due', each) then redis.call('SREM', GUESTS_DUE, each) end
  end
  return redis.call('SCARD', GUESTS_DUE)
end

-- Guests have a backlog of their own, a tenth as long, and take no room in the customers'.
local function is_full(customer, backlog)
  if is_guest(customer) then return guests_due() >= math.ceil(backlog / 10) end
  local due = redis.call('ZCARD', 'sd:due')
  return due >= backlog and due - guests_due() >= backlog
end

-- Returns a refusal, or else counts the request against its customer.
-- The key holds the time, in microseconds, at which the customer's allowance will be whole again, and expires then.
local function refusal(customer, kind, per_minute, backlog)
  local key, micros = 'sd:rate:' .. kind .. ':' .. customer, clock[1] * 1000000 + clock[2]
  local owed = math.max((redis.call('GET', key) or 0) - micros, 0) + math.floor(60000000 / per_minute)
  if owed > 60000000 then return {'refused', 'rate', math.ceil((owed - 60000000) / 1000)} end
  if backlog and is_full(customer, tonumber(backlog)) then return {'refused', 'backlog', 0} end
  redis.call('SET', key, whole(micros + owed), 'PX', math.ceil(owed / 1000))
end

-- Make the conversation `id`, unless that is refused.
local function open_conversation(index, customer, empty_seconds, keep_seconds, most, per_minute, backlog)
  local refused = refusal(customer, 'conversations', per_minute, backlog)
  if refused then return refused end
  redis.call('HSET', conversation, 'customer', customer, 'accepted', 0, 'finished', 0)
  redis.call('EXPIRE', conversation, empty_seconds)
  redis.call('ZADD', index, now_micros, id)
  redis.call('ZREMRANGEBYRANK', index, 0, -most - 1)
  redis.call('EXPIRE', index, keep_seconds)
end


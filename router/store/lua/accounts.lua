-- Put before every script, after the prelude. Amounts are {tokens, millionths of money}.
-- Work that may call a model first holds its whole budget, so that work running at once cannot overspend together.
local HOLDS = 'sd:holds'

local function add(account, kind, tokens, micros, keep_seconds)
  redis.call('HINCRBY', account, kind .. '_tokens', whole(tokens))
  redis.call('HINCRBY', account, kind .. '_micros', whole(micros))
  if keep_seconds then redis.call('EXPIRE', account, keep_seconds, 'NX') end
end

-- A hold names its accounts, so a turn that crosses midnight is charged to the day on which it began.
local function release(hold, tokens, micros)
  local parsed, standing = cjson.decode(hold), redis.call('ZREM', HOLDS, hold) == 1
  for _, account in ipairs(parsed.accounts) do
    if redis.call('EXISTS', account) == 1 then
      if standing then add(account, 'held', 0 - parsed.tokens, 0 - parsed.micros) end
      if tokens + micros > 0 then add(account, 'spent', tokens, micros) end
    end
  end
end

-- Returns {hold, tokens, micros}, or {'', the scope that has too little left}.
local function take_hold(customer, token, terms)
  for _, lapsed in ipairs(redis.call('ZRANGEBYSCORE', HOLDS, '-inf', whole(now), 'LIMIT', 0, 50)) do
    release(lapsed, 0, 0)
  end
  local accounts = {conversation, terms.day .. ':' .. customer, terms.day}
  if is_guest(customer) then accounts[3], terms.scopes[3] = terms.day .. '-guests', terms.guests end
  local tokens, micros = terms.wanted[1], terms.wanted[2]
  for i, scope in ipairs(terms.scopes) do
    local used = redis.call('HMGET', accounts[i], 'spent_tokens', 'held_tokens', 'spent_micros', 'held_micros')
    local tokens_left = scope.limit[1] - (used[1] or 0) - (used[2] or 0)
    local micros_left = scope.limit[2] - (used[3] or 0) - (used[4] or 0)
    if tokens_left < scope.least[1] or micros_left < scope.least[2] then return {'', scope.name} end
    tokens, micros = math.min(tokens, tokens_left), math.min(micros, micros_left)
  end
  for i, scope in ipairs(terms.scopes) do add(accounts[i], 'held', tokens, micros, scope.keep_seconds) end
  local hold = cjson.encode({token = token, accounts = accounts, tokens = whole(tokens), micros = whole(micros)})
  redis.call('ZADD', HOLDS, whole(now + terms.hold_ms), hold)
  return {hold, tokens, micros}
end

-- What a turn starts with: the pinned level, the automatic one and, on a desk with a model, its hold.
local function admit(customer, token, terms)
  local level = redis.call('HMGET', 'sd:level', 'pinned', 'automatic')
  return {level[1], level[2], terms ~= '' and take_hold(customer, token, cjson.decode(terms)) or {}}
end


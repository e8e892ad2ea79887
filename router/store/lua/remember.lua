-- Keep a fact about a customer, unless a later one has its name. An entry is "given expires json", in milliseconds.
local facts, name, entry, most = KEYS[3], ARGV[2], ARGV[3], tonumber(ARGV[4])

local function times(text)
  local given, expires = string.match(text, '^(%d+) (%d+) ')
  return tonumber(given), tonumber(expires)
end

local stored = redis.call('HGET', facts, name)
if stored and times(stored) > times(entry) then return 0 end
redis.call('HSET', facts, name, entry)

local all, last, oldest, oldest_at = redis.call('HGETALL', facts), now, nil, math.huge
for i = 1, #all, 2 do
  local given, expires = times(all[i + 1])
  if expires <= now then redis.call('HDEL', facts, all[i]) end
  if given < oldest_at then oldest, oldest_at = all[i], given end
  last = math.max(last, expires)
end
if redis.call('HLEN', facts) > most then redis.call('HDEL', facts, oldest) end
redis.call('PEXPIREAT', facts, whole(last))
return 1

-- Take the lease and the next turn, unless another replica's lease is still running.
local due, fence, lease_ms = KEYS[3], ARGV[2], ARGV[3]

local head = redis.call('HMGET', conversation, 'accepted', 'finished', 'lease', 'customer', 'memory', 'attempts', 'recap')
if not head[1] or head[1] == head[2] then
  redis.call('ZREM', due, id)
  return false
end
if head[3] and tonumber(head[3]) > now then return false end

local attempts = (head[6] or 0) + 1
redis.call('HSET', conversation, 'fence', fence, 'lease', whole(now + lease_ms), 'attempts', attempts)
redis.call('ZADD', due, whole(now + lease_ms), id)
local facts = redis.call('HVALS', 'sd:facts:' .. head[4])
return {admit(head[4], fence, ARGV[4]), head[4], head[5] or '{}', redis.call('HGET', conversation, 'in:' .. (head[2] + 1)), attempts,
  head[7] or '', facts, confirmed_by(head[4])}

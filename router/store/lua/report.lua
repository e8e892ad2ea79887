-- Renew the lease, and append the events of a turn that is still running.
local due, fence, lease_ms, number = KEYS[3], ARGV[2], ARGV[3], ARGV[4]
if not holds_lease(fence) then return 0 end

redis.call('HSET', conversation, 'lease', whole(now + lease_ms))
redis.call('ZADD', due, whole(now + lease_ms), id)
for i = 5, #ARGV, 2 do emit(ARGV[i], number, ARGV[i + 1]) end
if #ARGV > 4 then announce() end
return 1

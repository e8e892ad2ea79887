-- Move a proposal by compare-and-set. Returns the state it is in afterwards, its wording, and whether it moved.
-- Without a fence this is the reconciler, whose wording goes to the customer at once as a notice.
local unsettled, approvals = KEYS[3], KEYS[4]
local fence, proposal, expected, target, told = ARGV[2], ARGV[3], ARGV[4], ARGV[5], ARGV[6]
local once, number, settle_ms = ARGV[7], ARGV[8], ARGV[9]
if fence ~= '' and not holds_lease(fence) then return false end

local current = redis.call('HMGET', conversation, 'state:' .. proposal, 'told:' .. proposal)
if current[1] ~= expected then return {current[1] or 'expired', current[2] or '', 0} end
if fence == '' and redis.call('ZREM', unsettled, proposal) == 0 then return {expected, current[2] or '', 0} end

if target ~= expected then set_state(proposal, target) end
redis.call('HSET', conversation, 'told:' .. proposal, told)
if once ~= '' then redis.call('HSETNX', conversation, once, number) end
if target == 'executing' then redis.call('ZADD', unsettled, whole(now + settle_ms), proposal) end
if target == 'executing' then redis.call('HSETNX', conversation, 'began:' .. proposal, whole(now)) end
if target == 'unknown' then redis.call('ZADD', unsettled, whole(now + 1000), proposal) end
if target == 'awaiting_approval' then redis.call('ZADD', approvals, whole(now), proposal) end
if expected == 'awaiting_approval' then redis.call('ZREM', approvals, proposal) end
if fence ~= '' then redis.call('HSET', conversation, 'moved:' .. proposal, number) end
if target == 'awaiting_approval' or target == 'executing' then note_confirmed(proposal) end
if fence == '' then notify('update', told, redis.call('HGET', conversation, 'finished')) end
announce()
return {target, told, 1}

-- End a turn: its answer, the conversation's memory, its proposals and its last events, all or nothing.
-- Returns how many turns still wait, or -1 if the lease was lost.
local due, unsettled = KEYS[3], KEYS[4]
local fence, number, answer, memory, changes = ARGV[2], ARGV[3], ARGV[4], ARGV[5], cjson.decode(ARGV[6])
if not holds_lease(fence) then return -1 end

if changes.charge[1] then release(unpack(changes.charge)) end
for proposal, record in pairs(changes.proposed) do
  redis.call('HSET', conversation, 'proposal:' .. proposal, record, 'state:' .. proposal, 'pending')
end
for _, proposal in ipairs(changes.superseded) do
  if redis.call('HGET', conversation, 'state:' .. proposal) == 'pending' then set_state(proposal, 'superseded') end
end
for _, proposal in ipairs(changes.told) do redis.call('ZREM', unsettled, proposal) end
for _, once in ipairs(changes.reopened) do redis.call('HDEL', conversation, once) end
for _, event in ipairs(changes.events) do emit(event[1], number, event[2]) end
local finished = emit('finished', number, '')
if changes.ruling then mark_unread(finished) end

redis.call('HSET', conversation, 'out:' .. number, answer, 'memory', memory, 'finished', number)
redis.call('HDEL', conversation, 'fence', 'lease', 'attempts')
local waiting = redis.call('HGET', conversation, 'accepted') - number
if waiting > 0 then redis.call('ZADD', due, whole(now + 1000), id) else redis.call('ZREM', due, id) end
announce(' ' .. number .. ' ' .. answer)
return waiting

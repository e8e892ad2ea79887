-- Erase a conversation, unless that would lose an accepted turn or a confirmed write that is not settled.
local due, index, erasures, customer = KEYS[3], KEYS[4], KEYS[5], ARGV[2]
local unsettled = {executing = true, unknown = true, awaiting_approval = true}

local head = redis.call('HMGET', conversation, 'customer', 'accepted', 'finished', 'ticket')
if head[1] ~= customer then
  redis.call('ZREM', index, id)
  return 'missing'
end
if head[2] ~= head[3] then return 'busy' end
unsettled.needs_person = head[4] and cjson.decode(head[4]).state ~= 'closed'
local cursor = '0'
repeat
  local page = redis.call('HSCAN', conversation, cursor, 'MATCH', 'state:*', 'COUNT', 1000)
  for i = 2, #page[2], 2 do
    if unsettled[page[2][i]] then return 'busy' end
  end
  cursor = page[1]
until cursor == '0'

forget_mail()
redis.call('UNLINK', conversation, events)
redis.call('ZREM', index, id)
redis.call('ZREM', due, id)
for _, state in ipairs({'waiting', 'claimed', 'closed'}) do redis.call('ZREM', 'sd:tickets:' .. state, id) end
redis.call('ZADD', erasures, whole(now), customer) -- so that a gateway erases what it left elsewhere
announce()
return 'erased'

-- Keep an operator's internal note. It is no event and no notice, so nothing that a customer reads or hears has it.
local operator, text, once, most = ARGV[2], ARGV[3], ARGV[4], tonumber(ARGV[5])

local head = redis.call('HMGET', conversation, 'customer', 'accepted', 'notices', 'staff_notes')
if not head[1] then return {'missing'} end
local earlier = once ~= '' and redis.call('HGET', conversation, once)
if earlier then return {'kept', redis.call('HGET', conversation, 'staff_note:' .. earlier)} end
local number = (head[4] or 0) + 1
if number > most then return {'full'} end

local note = cjson.encode({number = number, operator = operator, text = text, at = tonumber(clock[1]),
  after_turn = tonumber(head[2]), after_notice = tonumber(head[3] or 0)})
redis.call('HSET', conversation, 'staff_notes', number, 'staff_note:' .. number, note)
if once ~= '' then redis.call('HSET', conversation, once, number) end
return {'kept', note}

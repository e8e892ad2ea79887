-- Append a turn to the inbox, or find the one that an earlier request with the same key made.
local due, index = KEYS[3], KEYS[4]
local customer, submission, once, proposal, title = ARGV[2], ARGV[3], ARGV[4], ARGV[5], ARGV[6]
local keep_seconds, max_waiting, max_turns = ARGV[7], tonumber(ARGV[8]), tonumber(ARGV[9])
local opposite, parting, email = ARGV[10], ARGV[11] == '1', ARGV[12]

local head = redis.call('HMGET', conversation, 'customer', 'accepted', 'finished', 'operator', 'interrupted')
if head[1] ~= customer then return {'missing'} end
if proposal ~= '' and redis.call('HEXISTS', conversation, 'proposal:' .. proposal) == 0 then return {'missing'} end
local earlier = once ~= '' and redis.call('HGET', conversation, once)
if earlier then return {'repeat', redis.call('HGET', conversation, 'in:' .. earlier)} end

local number, finished = head[2] + 1, tonumber(head[3])
local rival = opposite ~= '' and tonumber(redis.call('HGET', conversation, opposite))
if rival and (rival > finished or redis.call('HGET', conversation, 'state:' .. proposal) ~= 'awaiting_approval') then
  return {'ruled'}
end
if number - finished > max_waiting then return {'waiting'} end
if number > max_turns and (proposal == '' or number > 2 * max_turns) then return {'full'} end
local refused = ARGV[13] and refusal(customer, ARGV[13], ARGV[14], ARGV[15])
if refused then return refused end

local stamp, seen = '{"number":%d,"seen":%d,"accepted_ms":%d,"event":%d,', finished
if head[4] and proposal == '' then
  stamp = stamp .. '"for_staff":true,'
  redis.call('HSETNX', conversation, 'unanswered', whole(now))
  -- An operator's claim sets `unanswered` too. Only a message that is no goodbye is owed a reply.
  if not parting then redis.call('HSET', conversation, 'owed_reply', 1) end
elseif head[5] then
  seen = 0  -- The first message after an operator has left may still be meant for them, so it confirms nothing.
  if proposal == '' then redis.call('HDEL', conversation, 'interrupted') end
end
local inbound = string.format(stamp, number, seen, now, emit('accepted', number, '')) .. string.sub(submission, 2)
redis.call('HSET', conversation, 'in:' .. number, inbound, 'accepted', number)
if once ~= '' then redis.call('HSET', conversation, once, number) end
if email ~= '' then redis.call('HSET', conversation, 'known_email', email) end
if number == 1 then redis.call('HSET', conversation, 'title', title) end
redis.call('ZADD', due, 'NX', whole(now + 1000), id)
if is_guest(customer) then redis.call('SADD', GUESTS_DUE, id) end
redis.call('ZADD', index, now_micros, id)
for _, key in ipairs({conversation, events, index}) do redis.call('EXPIRE', key, keep_seconds) end
announce()
return {'accepted', inbound}

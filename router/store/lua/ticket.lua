-- Change a conversation's ticket by compare-and-set, with its notice and its webhook. Returns whether it did.
local expected, ticket, change = ARGV[2], ARGV[3], cjson.decode(ARGV[4])
local lists, keep_seconds, most_closed = {waiting = KEYS[3], claimed = KEYS[4], closed = KEYS[5]}, ARGV[5], ARGV[6]

local head = redis.call('HMGET', conversation, 'customer', 'ticket', 'operator', 'accepted')
if not head[1] or (head[2] or '') ~= expected then return 0 end

local new = cjson.decode(ticket)
redis.call('HSET', conversation, 'ticket', ticket)
for _, list in pairs(lists) do redis.call('ZREM', list, id) end
redis.call('ZADD', lists[new.state], change.place, id)
redis.call('ZREMRANGEBYRANK', lists.closed, 0, -1 - most_closed)
redis.call('EXPIRE', lists.closed, keep_seconds)

if new.state ~= 'claimed' then
  redis.call('HDEL', conversation, 'operator', 'unanswered')
  if redis.call('HDEL', conversation, 'owed_reply') == 1 then change.told = change.told_if_owed end
elseif not head[3] then
  redis.call('HSET', conversation, 'operator', new.operator, 'unanswered', whole(now), 'interrupted', 1)
elseif head[3] ~= new.operator then
  redis.call('HSET', conversation, 'operator', new.operator, 'unanswered', whole(now))
end
if change.told ~= '' then
  notify(change.kind, change.told, head[4])
  redis.call('PEXPIRE', events, redis.call('PTTL', conversation))
  announce()
end
for _, command in ipairs(change.webhook) do redis.call(unpack(command)) end
return 1

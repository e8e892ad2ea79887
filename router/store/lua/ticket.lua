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

-- Closing is news to a customer who queued and has had no word since, or whose last message has had none.
local awaited = false
if new.state ~= 'claimed' then
  redis.call('HDEL', conversation, 'operator', 'unanswered')
  local queued = redis.call('HDEL', conversation, 'queued') == 1
  local owed = redis.call('HDEL', conversation, 'owed_reply') == 1
  awaited = new.state == 'closed' and (queued or owed)
  if awaited and queued then change.told = change.told_if_queued end
  if owed then change.told = change.told .. '\n' .. change.send_again end
elseif not head[3] then
  redis.call('HSET', conversation, 'operator', new.operator, 'unanswered', whole(now), 'interrupted', 1)
  if head[2] and cjson.decode(head[2]).state == 'waiting' then redis.call('HSET', conversation, 'queued', 1) end
elseif head[3] ~= new.operator then
  redis.call('HSET', conversation, 'operator', new.operator)
  -- If a reply is due, the colleague gets the whole time for it.
  if redis.call('HEXISTS', conversation, 'unanswered') == 1 then
    redis.call('HSET', conversation, 'unanswered', whole(now))
  end
end
if change.told ~= '' then
  notify(change.kind, change.told, head[4])
  if awaited then mark_unread(redis.call('HGET', conversation, 'events')) end
  redis.call('PEXPIRE', events, redis.call('PTTL', conversation))
  announce()
end
for _, command in ipairs(change.webhook) do redis.call(unpack(command)) end
return 1

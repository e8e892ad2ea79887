-- Pass an operator's message to the customer, if that operator has the conversation.
local operator, text, once, most = ARGV[2], ARGV[3], ARGV[4], tonumber(ARGV[5])

local earlier = once ~= '' and redis.call('HGET', conversation, once)
if earlier then return {'said', redis.call('HGET', conversation, 'notice:' .. earlier)} end
local head = redis.call('HMGET', conversation, 'operator', 'accepted', 'notices')
if head[1] ~= operator then return {'not_yours'} end
if tonumber(head[3]) >= most then return {'full'} end

local notice = notify('staff', text, head[2])
redis.call('HSET', conversation, 'author:' .. (head[3] + 1), operator)
if once ~= '' then redis.call('HSET', conversation, once, head[3] + 1) end
redis.call('HDEL', conversation, 'unanswered', 'owed_reply', 'queued')
announce()
return {'said', notice}

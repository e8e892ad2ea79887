-- Offer a summary to the conversation's next turn. It revives no erased conversation and replaces no later summary.
local recap, through = ARGV[2], tonumber(ARGV[3])

local head = redis.call('HMGET', conversation, 'customer', 'recap')
if not head[1] or (head[2] and cjson.decode(head[2]).through >= through) then return 0 end
redis.call('HSET', conversation, 'recap', recap)
return 1

-- Keep messages that the classifier was unsure of, unless their conversation was erased while they were being masked.
local doubts, most, keep_seconds = KEYS[3], ARGV[2], ARGV[3]
if redis.call('HEXISTS', conversation, 'customer') == 0 then return 0 end
for i = 4, #ARGV do redis.call('XADD', doubts, 'MAXLEN', most, '*', 'doubt', ARGV[i], 'conversation', id) end
redis.call('XTRIM', doubts, 'MINID', whole(math.max(now - keep_seconds * 1000, 0)))
redis.call('EXPIRE', doubts, keep_seconds)
return 1

-- Keep messages that the classifier was unsure of, unless their conversation was erased while they were being masked.
local unsure, most, keep_seconds, trace = KEYS[3], ARGV[2], ARGV[3], ARGV[4]
if redis.call('HEXISTS', conversation, 'customer') == 0 then return 0 end
for i = 5, #ARGV do
  redis.call('XADD', unsure, 'MAXLEN', most, '*', 'doubt', ARGV[i], 'conversation', id, 'trace', trace)
end
redis.call('XTRIM', unsure, 'MINID', whole(math.max(now - keep_seconds * 1000, 0)))
redis.call('EXPIRE', unsure, keep_seconds)
return 1

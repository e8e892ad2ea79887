-- Mark a conversation, unless it has been erased meanwhile.
if redis.call('HGET', conversation, 'customer') == ARGV[2] then redis.call('HSET', conversation, ARGV[3], ARGV[4]) end

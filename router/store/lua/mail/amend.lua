-- Set fields of a conversation, unless it has been erased meanwhile.
if redis.call('HEXISTS', conversation, 'customer') == 1 then redis.call('HSET', conversation, unpack(ARGV, 2)) end

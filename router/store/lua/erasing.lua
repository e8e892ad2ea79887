-- Note that a customer is erasing everything, unless they ask too often.
local erasures, customer, per_minute = KEYS[3], ARGV[2], ARGV[3]
local refused = refusal(customer, 'erasures', per_minute)
if refused then return refused end
redis.call('ZADD', erasures, whole(now), customer)
return {'noted'}

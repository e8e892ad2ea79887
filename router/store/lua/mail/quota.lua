-- Admit a mail to the set of those that one mailbox has been sent lately, unless the set is full.
local mailed, mail, most, seconds = KEYS[3], ARGV[2], tonumber(ARGV[3]), ARGV[4]
if redis.call('SISMEMBER', mailed, mail) == 1 then return 1 end
if redis.call('SCARD', mailed) >= most then return 0 end
redis.call('SADD', mailed, mail)
redis.call('EXPIRE', mailed, seconds, 'NX')
return 1

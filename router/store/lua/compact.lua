-- Write a stream anew. Redis only flags a deleted entry, and would copy its text into the next file that it writes.
local stream = KEYS[3]
local entries, expires = redis.call('XRANGE', stream, '-', '+'), redis.call('PEXPIRETIME', stream)
redis.call('UNLINK', stream)
for _, entry in ipairs(entries) do redis.call('XADD', stream, entry[1], unpack(entry[2])) end
if expires > 0 then redis.call('PEXPIREAT', stream, whole(expires)) end
return #entries

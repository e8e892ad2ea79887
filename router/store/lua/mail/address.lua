-- Keep the address that a customer has left. An empty one says that they want no mail.
local customer, address, per_minute = ARGV[2], ARGV[3], ARGV[4]
local head = redis.call('HMGET', conversation, 'customer', 'left_email', 'mail', 'mail_sent')
if head[1] ~= customer then return {} end
if head[2] == address then return {'kept'} end
local refused = address ~= '' and refusal(customer, 'addresses', per_minute)
if refused then return refused end
redis.call('HSET', conversation, 'left_email', address)
if head[3] ~= head[4] then forget_mail() end -- one that was sent is not sent again, whatever the address
queue_mail()
return {'kept'}

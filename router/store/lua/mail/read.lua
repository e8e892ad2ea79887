-- The customer has been shown the events up to one. That ends their absence, so later news gets a mail of its own.
local customer, through = ARGV[2], tonumber(ARGV[3])
local head = redis.call('HMGET', conversation, 'customer', 'unread', 'mail')
if head[1] ~= customer then return 0 end
if head[2] and through >= tonumber(head[2]) then redis.call('HDEL', conversation, 'unread') end
if head[3] and through >= tonumber(head[3]) then
  forget_mail()
  queue_mail()
end
return 1

-- One step of a scan of every conversation: the next cursor, and the ids of those that are the customer's.
local customer, cursor = ARGV[2], ARGV[3]
local page, owned = redis.call('SCAN', cursor, 'MATCH', 'sd:c:' .. string.rep('?', 25), 'COUNT', 1000), {}
for _, key in ipairs(page[2]) do
  if redis.call('HGET', key, 'customer') == customer then table.insert(owned, string.sub(key, 6)) end
end
return {page[1], owned}

-- Change a conversation's list of photos: `admit` an upload before it is decoded, then `add` it, or `remove` one.
local today, customer, action, photo = KEYS[3], ARGV[2], ARGV[3], ARGV[4]
local most, most_a_day, record = tonumber(ARGV[5]), tonumber(ARGV[6]), ARGV[7]

local head = redis.call('HMGET', conversation, 'customer', 'photos')
if head[1] ~= customer then return 'missing' end
local photos, count = cjson.decode(head[2] or '{}'), 0
for _ in pairs(photos) do count = count + 1 end

if action == 'remove' then
  photos[photo] = nil
elseif not photos[photo] and count >= most then
  return 'full'
elseif action == 'admit' then
  if tonumber(redis.call('GET', today) or 0) >= most_a_day then return 'spent' end
  redis.call('INCR', today)
  redis.call('EXPIRE', today, 86400, 'NX')
  return 'ok'
else
  photos[photo] = record
end
redis.call('HSET', conversation, 'photos', cjson.encode(photos))
return 'ok'

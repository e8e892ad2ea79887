-- The customer's most recently used conversation that has a mark, and the mark's value.
-- With a mode, the conversation `id` is made and marked if there is none.
local index, customer, mark, mode = KEYS[3], ARGV[2], ARGV[3], ARGV[4]
local repeat_ms = tonumber(ARGV[5])

for _, other in ipairs(redis.call('ZREVRANGE', index, 0, -1)) do
  local found = redis.call('HMGET', 'sd:c:' .. other, mark, 'customer', 'accepted', 'finished')
  if found[1] and found[2] == customer then
    if mode ~= 'opening' then return {other, found[1]} end
    if found[4] == '0' or (found[3] == '1' and now - found[1] < repeat_ms) then return {other, found[1]} end
    break
  end
end
if mode == '' then return {} end

local refused = open_conversation(index, customer, unpack(ARGV, 6))
if refused then return refused end
redis.call('HSET', conversation, mark, whole(now))
return {id, whole(now)}

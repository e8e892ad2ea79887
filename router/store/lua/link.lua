-- The customer's most recently used conversation that has a mark, and the mark's value.
-- With a mode, the conversation `id` is made and marked if there is none.
local index, customer, mark, mode = KEYS[3], ARGV[2], ARGV[3], ARGV[4]
local repeat_ms, empty_seconds, keep_seconds, most = tonumber(ARGV[5]), ARGV[6], ARGV[7], ARGV[8]

for _, other in ipairs(redis.call('ZREVRANGE', index, 0, -1)) do
  local found = redis.call('HMGET', 'sd:c:' .. other, mark, 'customer', 'accepted', 'finished')
  if found[1] and found[2] == customer then
    if mode ~= 'opening' then return {other, found[1]} end
    if found[4] == '0' or (found[3] == '1' and now - found[1] < repeat_ms) then return {other, found[1]} end
    break
  end
end
if mode == '' then return {} end

redis.call('HSET', conversation, 'customer', customer, 'accepted', 0, 'finished', 0, mark, whole(now))
redis.call('EXPIRE', conversation, empty_seconds)
redis.call('ZADD', index, clock[1] .. string.format('%06d', clock[2]), id)
redis.call('ZREMRANGEBYRANK', index, 0, -most - 1)
redis.call('EXPIRE', index, keep_seconds)
return {id, whole(now)}

-- Put before every script, after the prelude.
-- Each customer's confirmed proposals, from all of their conversations, for as long as a turn needs to know of them.
local MOST_CONFIRMED = 50
local UNDER_WAY = {awaiting_approval = true, executing = true, unknown = true, needs_person = true}

local function note_confirmed(proposal)
  local index = 'sd:confirmed:' .. redis.call('HGET', conversation, 'customer')
  redis.call('ZADD', index, 'NX', whole(now), id .. ' ' .. proposal)
  redis.call('ZREMRANGEBYRANK', index, 0, -MOST_CONFIRMED - 1)
  redis.call('PEXPIRE', index, math.max(redis.call('PTTL', conversation), redis.call('PTTL', index), 1))
end

-- Rows of a record, its state, its wording and the turn that last moved it, which is 0 for another conversation's.
-- A settled one stays for the next turn of its own conversation, so that a late no is told that it is too late.
local function confirmed_by(customer)
  local index, rows = 'sd:confirmed:' .. customer, {}
  for _, entry in ipairs(redis.call('ZRANGE', index, 0, -1)) do
    local home, proposal = string.match(entry, '(%S+) (%S+)')
    local key = string.sub(conversation, 1, -#id - 1) .. home
    local row = redis.call('HMGET', key, 'proposal:' .. proposal, 'state:' .. proposal, 'told:' .. proposal,
      'moved:' .. proposal, 'finished')
    local moved = tonumber(row[4] or 1)
    if not row[1] or (not UNDER_WAY[row[2]] and moved < tonumber(row[5])) then
      redis.call('ZREM', index, entry)
    elseif home == id or (UNDER_WAY[row[2]] and not is_guest(customer)) then -- a guest's order is one conversation's
      table.insert(rows, {row[1], row[2], row[3] or '', home == id and moved or 0})
    end
  end
  if #rows > 0 then redis.call('PEXPIRE', index, math.max(redis.call('PTTL', conversation), 1), 'GT') end
  return rows
end

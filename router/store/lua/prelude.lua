-- Put before every script. KEYS[1] is a conversation's hash, KEYS[2] its event stream, ARGV[1] its id.
-- Time is Redis's own, so replicas' clocks need not agree on a lease.
local conversation, events, id = KEYS[1], KEYS[2], ARGV[1]
local clock = redis.call('TIME')
local now = clock[1] * 1000 + math.floor(clock[2] / 1000)

local function whole(number) return string.format('%d', number) end

local function is_guest(customer) return string.sub(customer, 1, 11) == 'desk-guest:' end

local function emit(kind, turn, data)
  local event = redis.call('HINCRBY', conversation, 'events', 1)
  redis.call('XADD', events, 'MAXLEN', '~', 500, event .. '-0', 'type', kind, 'turn', turn, 'data', data)
  return event
end

local function announce(detail) redis.call('PUBLISH', 'sd:news', id .. (detail or '')) end

local function holds_lease(fence) return redis.call('HGET', conversation, 'fence') == fence end

local function notify(kind, text, after_turn)
  local number = redis.call('HINCRBY', conversation, 'notices', 1)
  local at = tonumber(clock[1])
  local notice = cjson.encode({number = number, kind = kind, text = text, after_turn = tonumber(after_turn), at = at})
  redis.call('HSET', conversation, 'notice:' .. number, notice)
  emit('notice', 0, notice)
  return notice
end

local function set_state(proposal, state)
  redis.call('HSET', conversation, 'state:' .. proposal, state)
  emit('proposal_state', 0, cjson.encode({type = 'proposal_state', proposal_id = proposal, state = state}))
end


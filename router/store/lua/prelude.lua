-- Put before every script. KEYS[1] is a conversation's hash, KEYS[2] its event stream, ARGV[1] its id.
-- Time is Redis's own, so replicas' clocks need not agree on a lease.
local conversation, events, id = KEYS[1], KEYS[2], ARGV[1]
local clock = redis.call('TIME')
local now = clock[1] * 1000 + math.floor(clock[2] / 1000)
local now_micros = clock[1] .. string.format('%06d', clock[2]) -- as text, which keeps every digit

local function whole(number) return string.format('%d', number) end

local function is_guest(customer) return string.sub(customer, 1, 11) == 'desk-guest:' end

local function emit(kind, turn, data)
  local event = redis.call('HINCRBY', conversation, 'events', 1)
  redis.call('XADD', events, 'MAXLEN', '~', 500, event .. '-0', 'type', kind, 'turn', turn, 'data', data)
  return event
end

local function announce(detail) redis.call('PUBLISH', 'sd:news', id .. (detail or '')) end

local function holds_lease(fence) return redis.call('HGET', conversation, 'fence') == fence end

local MAILS, MAIL_KEEP_SECONDS = 'sd:mails', 3 * 86400

-- Queue a mail if something is unread, there is an address, and this absence has had no mail.
-- A mail is numbered by the event that caused it. An address that was left, even an empty one, comes first.
local function queue_mail()
  local head = redis.call('HMGET', conversation, 'unread', 'mail', 'left_email', 'known_email')
  if not head[1] or head[2] or (head[3] or head[4] or '') == '' then return end
  local mail = id .. '-m' .. head[1]
  redis.call('HSET', conversation, 'mail', head[1])
  redis.call('HSET', MAILS .. ':' .. mail, 'body', '{"format":1}')
  redis.call('ZADD', MAILS, whole(now), mail)
  for _, key in ipairs({MAILS, MAILS .. ':' .. mail}) do redis.call('EXPIRE', key, MAIL_KEEP_SECONDS) end
end

local function forget_mail()
  local number = redis.call('HGET', conversation, 'mail')
  if not number then return end
  redis.call('HDEL', conversation, 'mail', 'mail_sent')
  redis.call('ZREM', MAILS, id .. '-m' .. number)
  redis.call('DEL', MAILS .. ':' .. id .. '-m' .. number)
end

-- That event is one that the customer has been waiting for, so the conversation goes to the top of their list.
local function mark_unread(event)
  redis.call('HSET', conversation, 'unread', event)
  local index = 'sd:customer:' .. redis.call('HGET', conversation, 'customer')
  redis.call('ZADD', index, 'XX', now_micros, id)
  queue_mail()
end

local function notify(kind, text, after_turn)
  local number = redis.call('HINCRBY', conversation, 'notices', 1)
  local at = tonumber(clock[1])
  local notice = cjson.encode({number = number, kind = kind, text = text, after_turn = tonumber(after_turn), at = at})
  redis.call('HSET', conversation, 'notice:' .. number, notice)
  local event = emit('notice', 0, notice)
  if kind == 'staff' or kind == 'update' then mark_unread(event) end
  return notice
end

local function set_state(proposal, state)
  redis.call('HSET', conversation, 'state:' .. proposal, state)
  emit('proposal_state', 0, cjson.encode({type = 'proposal_state', proposal_id = proposal, state = state}))
end


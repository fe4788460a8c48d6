-- Limits, leases and healing. `memory/slots.rs` follows the same rules.

local LARGEST_COUNT = 2 ^ 32 - 1
-- A shorter gap does not end a run of saturation.
local RELIEF = 2e6
-- Leases are JSON, where a number has too few digits for microseconds.
local now_ms = floor(now / 1000)

local function read_limit(text)
  local limit = integer(text, 0, LARGEST_COUNT)
  return limit > 0 and limit or nil
end

local function add_lease(types, lease, sign)
  for _, lane in pairs(lease.lanes) do
    local slots = types[lane.task_type]
    slots.leased = slots.leased + sign * lane.slots
  end
end

-- Answers with each type's slots and the live leases. It drops the lapsed ones, so the caller
-- must go on to `record_slots`.
local function load_slots()
  turn_hour()
  local types, leases = {}, {}
  for _, task_type in ipairs(TASK_TYPES) do
    local stored = call('MGET', limit_key(task_type), current_key(task_type))
    types[task_type] = { limit = read_limit(stored[1]), stored = stored[2], leased = 0 }
  end

  local fields = call('HGETALL', LEASES)
  for i = 1, #fields, 2 do
    leases[fields[i]] = cjson.decode(fields[i + 1])
    add_lease(types, leases[fields[i]], 1)
  end
  for _, slots in pairs(types) do
    slots.drift = integer(slots.stored, -LARGEST_COUNT, LARGEST_COUNT) - slots.leased
    slots.stuck = max(0, slots.drift)
  end
  for holder, lease in pairs(leases) do
    if lease.ends_ms <= now_ms then
      add_lease(types, lease, -1)
      leases[holder] = nil
      call('HDEL', LEASES, holder)
    end
  end
  return types, leases
end

local function free_slots(slots)
  return max(0, (slots.limit or 0) - slots.leased - slots.stuck)
end

-- Publishes one type's count and statistics, writing only what has changed.
local function record_type(task_type, slots)
  local current = min(LARGEST_COUNT, slots.leased + slots.stuck)
  local current_text = ('%d'):format(current)
  if slots.stored ~= current_text then call('SET', current_key(task_type), current_text) end

  local key = slot_stats_key(task_type)
  local old = call('HMGET', key, 'current_concurrency', 'peak_concurrency', 'reject_count_1h',
    'saturated_since', 'relieved_at')
  local peak = max(current, integer(old[2], 0, LARGEST_COUNT))
  if old[1] ~= current_text or tonumber(old[2]) ~= peak then
    call('HSET', key, 'current_concurrency', current_text, 'peak_concurrency', peak)
  end

  local since, relieved_at = old[4], tonumber(old[5])
  if relieved_at and now - relieved_at >= RELIEF then
    since, relieved_at = nil, nil
    call('HDEL', key, 'saturated_since', 'relieved_at')
  end
  if slots.limit and free_slots(slots) == 0 then
    if not since then
      since = now_text
      call('HSET', key, 'saturated_since', since)
    end
    if relieved_at then call('HDEL', key, 'relieved_at') end
  elseif since and not relieved_at then
    call('HSET', key, 'relieved_at', now_text)
  end

  slots.stored = current_text
  return {
    limit = slots.limit,
    current = current,
    leased = slots.leased,
    peak = peak,
    rejections = integer(old[3], 0, LARGEST_COUNTER),
    saturated_since = since or nil,
  }
end

-- Answers with each type's status.
local function record_slots(types)
  local statuses = {}
  for _, task_type in ipairs(TASK_TYPES) do
    statuses[task_type] = record_type(task_type, types[task_type])
  end
  return statuses
end

local function has_limits(types)
  for _, slots in pairs(types) do
    if not slots.limit then return false end
  end
  return true
end

-- Answers with the time from which slots are granted, or nothing while healing is needed.
local function opening_time(types)
  local state = call('HMGET', STATE, 'healed_for', 'opens_at')
  return state[1] == run_id and has_limits(types) and tonumber(state[2]) or nil
end

function operations.slot_status(task_type)
  return record_slots((load_slots()))[task_type]
end

function operations.set_limit(request)
  local types = load_slots()
  record_slots(types)
  local slots = types[request.task_type]
  local before = slots.limit
  slots.limit = read_limit(request.limit)
  call('SET', limit_key(request.task_type), request.limit)
  record_type(request.task_type, slots)
  wake_workers()
  return before
end

function operations.reset_slots(task_type)
  local types = load_slots()
  record_slots(types)
  local slots = types[task_type]
  slots.stuck = 0
  record_type(task_type, slots)
  wake_workers()
  return { slots.leased + slots.drift, slots.leased }
end

function operations.needs_healing()
  local types = load_slots()
  record_slots(types)
  return not opening_time(types)
end

function operations.mark_healed(request)
  local types = load_slots()
  record_slots(types)
  -- Without limits, Redis was flushed again after the caller had restored them.
  if not has_limits(types) then return end
  local opens_at = max(opening_time(types) or 0, now + request.grace_us)
  call('HSET', STATE, 'healed_for', run_id, 'opens_at', opens_at)
  wake_workers()
end


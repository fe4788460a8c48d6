-- The counters that restart each hour.

local LARGEST_COUNTER = 1e14 - 1

local function turn_hour()
  local hour, counted = floor(now / 3600e6), tonumber(call('HGET', STATE, 'hour'))
  -- A request that was made just before the turn must not restart them again.
  if counted == hour or counted == hour + 1 then return end
  call('HSET', STATE, 'hour', hour)
  for _, task_type in ipairs(TASK_TYPES) do
    call('HSET', slot_stats_key(task_type), 'reject_count_1h', '0')
    call('HSET', tally_key(task_type),
      'success_count_1h', '0', 'failure_count_1h', '0', 'total_duration_1h', '0')
  end
end

local function add_tally(task_type, successes, failures, duration)
  local key = tally_key(task_type)
  call('HINCRBY', key, 'success_count_1h', ('%d'):format(successes))
  call('HINCRBY', key, 'failure_count_1h', ('%d'):format(failures))
  call('HINCRBY', key, 'total_duration_1h', ('%d'):format(duration))
end

function operations.tally(task_type)
  turn_hour()
  local counters = call('HMGET', tally_key(task_type),
    'success_count_1h', 'failure_count_1h', 'total_duration_1h')
  for i = 1, 3 do counters[i] = integer(counters[i], 0, LARGEST_COUNTER) end
  return counters
end


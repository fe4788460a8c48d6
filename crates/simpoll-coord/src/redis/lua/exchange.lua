-- One scheduling pass of one worker. `memory/state.rs` follows the same rules.

local CONTENTION_MS = 500

local function add(counts, name, amount)
  counts[name] = (counts[name] or 0) + amount
end

-- Sums up what the other workers hold, by queue and by account.
local function survey(leases)
  local usage = { held = {}, rivals = {}, accounts = {} }
  for _, lease in pairs(leases) do
    for queue, lane in pairs(lease.lanes) do
      add(usage.held, queue, lane.slots)
      if lane.slots > 0 or lane.contends_ms > now_ms then add(usage.rivals, queue, 1) end
      if lane.account then add(usage.accounts, lane.account, lane.slots) end
    end
  end
  return usage
end

local function take_slots(ask, count, types, usage)
  types[ask.task_type].leased = types[ask.task_type].leased + count
  if ask.calls_carrier then add(usage.accounts, ask.account, count) end
end

local function serve(ask, account, open, types, usage)
  local free = min(ask.extra, free_slots(types[ask.task_type]))
  local may_start = open
  if ask.calls_carrier then
    may_start = open and not account.is_held
    free = min(free, max(0, ask.account_limit - usage.accounts[ask.account]))
  end
  if not may_start then free = 0 end

  local empty = max(0, free - ask.ready_calls)
  local wanted = may_start and ask.keep + free > 0 and empty * ask.batch_size + ask.spare_cards or 0
  local claimed, reply = claim_cards(ask.queue, wanted, ask.claim)
  local taken = free - empty + min(empty, math.ceil(claimed / ask.batch_size))
  take_slots(ask, taken, types, usage)

  reply.slots = ask.keep + taken
  reply.held_by_others = usage.held[ask.queue] or 0
  reply.rivals = usage.rivals[ask.queue] or 0
  reply.hold, reply.turn_wait_us = account.hold, account.turn_wait
  return reply
end

local function store_lease(request, replies, previous)
  local lanes = {}
  for i, ask in ipairs(request.lanes) do
    local before = previous and previous.lanes[ask.queue]
    local contends_ms = ask.contending and now_ms + CONTENTION_MS or before and before.contends_ms
    if replies[i].slots > 0 or (contends_ms or 0) > now_ms then
      lanes[ask.queue] = {
        task_type = ask.task_type,
        account = ask.calls_carrier and ask.account or nil,
        slots = replies[i].slots,
        contends_ms = contends_ms or 0,
      }
    end
  end
  if next(lanes) then
    local lease = { ends_ms = now_ms + request.lease_ms, generation = generation, lanes = lanes }
    call('HSET', LEASES, worker, cjson.encode(lease))
  elseif previous then
    call('HDEL', LEASES, worker)
  end
end

function operations.exchange(request)
  local types, leases = load_slots()
  local previous = leases[worker]
  -- An exchange that was delayed on an abandoned connection would give away slots in use.
  if previous and previous.generation > generation then
    record_slots(types)
    error('a later exchange has overtaken this one')
  end
  if previous then add_lease(types, previous, -1) end
  leases[worker] = nil
  local usage = survey(leases)
  for _, ask in ipairs(request.lanes) do take_slots(ask, ask.keep, types, usage) end
  for _, task_type in ipairs(request.rejections) do
    call('HINCRBY', slot_stats_key(task_type), 'reject_count_1h', '1')
  end

  local opens_at = opening_time(types)
  local open = opens_at ~= nil and opens_at <= now
  local accounts, replies = {}, {}
  for i, ask in ipairs(request.lanes) do
    accounts[ask.account] = accounts[ask.account] or load_account(ask.account)
    replies[i] = serve(ask, accounts[ask.account], open, types, usage)
  end

  store_lease(request, replies, previous)
  return {
    lanes = replies[1] and replies,
    types = record_slots(types),
    needs_healing = not opens_at,
    open = open,
  }
end


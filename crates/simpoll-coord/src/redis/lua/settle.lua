-- What follows from finished calls, and the card cache.

local CARD_PREFIX = prefix .. 'card:'
local CACHE_SECONDS = '60'

-- Answers with the last failure, if any. One spoilt key does not keep the others from the cache.
function operations.cache(cached)
  local try, null, failure = redis.pcall, cjson.null, nil
  local statuses, checked_at, configs = cached.statuses, cached.checked_at, cached.configs
  for i, card in ipairs(cached.cards) do
    local key, time = CARD_PREFIX .. card, checked_at[i]
    local written = try('HSET', key, 'real_name_status', statuses[i],
      'last_realname_check_at', time == null and '' or time, 'matched_config_id', configs[i])
    if not tonumber(written) then failure = key .. ': ' .. written.err end
    -- A spoilt key expires too, which is how the cache recovers.
    try('EXPIRE', key, CACHE_SECONDS)
  end
  return failure
end

function operations.forget_cached(cards)
  for i, card in ipairs(cards) do cards[i] = CARD_PREFIX .. card end
  call('DEL', unpack(cards))
end

function operations.settle(request)
  for _, batch in ipairs(request.requeues) do requeue(batch) end
  for _, batch in ipairs(request.placements) do place(batch) end
  turn_hour()
  for _, tally in ipairs(request.tallies) do add_tally(unpack(tally)) end
  if request.wake then wake_workers() end
  return operations.cache(request.cached)
end


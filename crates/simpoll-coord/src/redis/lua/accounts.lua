-- An account's pace, hold and token.

local function read_time(key, field)
  return tonumber(call('HGET', key, field)) or 0
end

-- What an exchange needs to know of an account.
local function load_account(account)
  local fields = call('HMGET', account_key(account), 'hold', 'hold_until', 'next_turn')
  return {
    hold = fields[1] or nil,
    is_held = (tonumber(fields[2]) or 0) > now,
    turn_wait = max(0, (tonumber(fields[3]) or 0) - now),
  }
end

function operations.reserve_turn(request)
  local key = account_key(request.account)
  local turn = max(now, read_time(key, 'last_turn') + request.spacing_us)
  call('HSET', key, 'last_turn', turn, 'next_turn', turn + request.spacing_us)
  return turn - now
end

function operations.set_hold(request)
  local key = account_key(request.account)
  if tonumber(request.until_us) >= read_time(key, 'hold_until') then
    call('HSET', key, 'hold', request.hold, 'hold_until', request.until_us)
  end
end

function operations.lift_hold(account)
  if call('HDEL', account_key(account), 'hold', 'hold_until') > 0 then wake_workers() end
end

function operations.hold(account)
  return load_account(account).hold
end

function operations.token(account)
  local token = call('HMGET', account_key(account), 'token', 'token_until')
  if token[1] and (tonumber(token[2]) or 0) > now then return token end
end

function operations.begin_sign_in(request)
  local key = account_key(request.account)
  if read_time(key, 'signer_until') > now then return false end
  call('HSET', key, 'signer', worker, 'signer_until', now + request.within_us)
  return true
end

function operations.finish_sign_in(request)
  local key = account_key(request.account)
  -- The right may have lapsed and passed to another worker.
  if call('HGET', key, 'signer') == worker then call('HDEL', key, 'signer', 'signer_until') end
  if request.token ~= cjson.null then
    call('HSET', key, 'token', request.token, 'token_until', request.until_us)
  end
end


-- Claiming, requeueing and placing cards. `memory/queue.rs` follows the same rules.
--
-- Scores stay strings wherever they can, since formatting a number costs more than storing it.

-- Lua can spread only so many values into a call. The number is even, to keep pairs together.
local SPREAD = 4000
local find = string.find

local function call_in_parts(command, key, arguments)
  for first = 1, #arguments, SPREAD do
    call(command, key, unpack(arguments, first, min(first + SPREAD - 1, #arguments)))
  end
end

-- Whether a member is a 64-bit integer, spelt as we would spell it.
local function is_card(member)
  if #member < 19 then return find(member, '^%-?[1-9]%d*$') or member == '0' end
  local sign, digits = member:match('^(%-?)([1-9]%d*)$')
  local largest = sign == '' and '9223372036854775807' or '9223372036854775808'
  return digits and (#digits < 19 or #digits == 19 and digits <= largest)
end

local function first_score(key)
  return call('ZRANGE', key, '0', '0', 'WITHSCORES')[2]
end

-- Reads the entries at these ranks as "card score card score ...". It notes the cards in `moves`,
-- with their new score, and anything else in `junk`.
local function read_range(key, first, last, score, moves, junk)
  if first > last then return nil end
  local entries = call('ZRANGE', key, first, last, 'WITHSCORES')
  local size = #moves
  for i = 1, #entries, 2 do
    local member = entries[i]
    if is_card(member) then
      moves[size + 1], moves[size + 2], size = score, member, size + 2
    else
      junk[#junk + 1], entries[i], entries[i + 1] = member, '', ''
    end
  end
  return table.concat(entries, ' ')
end

-- Moves up to `wanted` due cards out to the score `claim`. Answers with their number, and with a
-- reply that holds them and describes what is left.
local function claim_cards(queue, wanted, claim)
  local key = queue_key(queue)
  local first = first_score(key)
  if not first or tonumber(first) > now_score then return 0, { due = 0, first = first } end
  local due = call('ZCOUNT', key, '-inf', now_score_text)
  local count = min(wanted, due)
  if count == 0 then return 0, { due = due, first = first } end

  local urgent = tonumber(first) < 0 and call('ZCOUNT', key, '-inf', '(0') or 0
  local routine = max(0, count - urgent)
  local claimed_before = call('HINCRBY', STATE, queue, routine) - routine
  local newest = floor((routine + claimed_before % 2) / 2)

  local moves, junk = {}, {}
  local front = read_range(key, 0, count - newest - 1, claim, moves, junk)
  local back = read_range(key, due - newest, due - 1, claim, moves, junk)
  call_in_parts('ZADD', key, moves)
  call_in_parts('ZREM', key, junk)
  return count - #junk, { front = front, back = back, due = due - count, first = first_score(key) }
end

-- Applies `decide(i, score)` to each card in turn. The score is false for a card that is not in
-- the queue; the answer is a new score, '' to remove the card, or nothing to leave it.
local function rescore(queue, cards, decide)
  local key = queue_key(queue)
  for first = 1, #cards, SPREAD do
    local last = min(first + SPREAD - 1, #cards)
    local scores = call('ZMSCORE', key, unpack(cards, first, last))
    local changed, moves, size, removals = {}, {}, 0, {}
    for i = first, last do
      local card = cards[i]
      -- A card may come twice.
      local old = changed[card] or scores[i - first + 1]
      local new = decide(i, old ~= '' and old)
      if new then
        changed[card] = new
        if new == '' then
          removals[#removals + 1] = card
        else
          moves[size + 1], moves[size + 2], size = new, card, size + 2
        end
      end
    end
    call_in_parts('ZADD', key, moves)
    local gone = {}
    for _, card in ipairs(removals) do
      if changed[card] == '' then gone[#gone + 1] = card end
    end
    call_in_parts('ZREM', key, gone)
  end
end

local function requeue(batch)
  local claims, scores = batch.claims, batch.scores
  -- Cards claimed together share a score, so one comparison serves a whole run of them.
  local last_old, last_claim, is_ours
  rescore(batch.queue, batch.cards, function(i, old)
    if old ~= last_old or claims[i] ~= last_claim then
      last_old, last_claim = old, claims[i]
      is_ours = not old or tonumber(old) == tonumber(last_claim)
    end
    local new = scores[i]
    if is_ours or new ~= '' and tonumber(new) < tonumber(old) then return new end
  end)
end

local function is_claim(score)
  return score > 0 and math.abs(score * 1000 % 1 - 0.5) < 0.1
end

-- Turns a claim into a plain due time, so that its holder sees that the card was placed anew.
local function unclaim(score)
  return is_claim(score) and ('%.3f'):format(score - 0.0005) or nil
end

-- The rules are 'remove', 'by' (no later than), 'within', 'sweep' (within, unless claimed),
-- 'urge' (no later than, unless claimed) and 'urge_due' (no later than, if due).
local function place(batch)
  local rules, scores, latest = batch.rules, batch.scores, batch.latest
  rescore(batch.queue, batch.cards, function(i, old)
    local rule, new = rules[i], scores[i]
    if rule == 'urge_due' and (not old or tonumber(old) > now_score) then return nil end
    if not old or rule == 'remove' then return new end
    old = tonumber(old)
    if rule == 'by' then return tonumber(new) < old and new or unclaim(old) end
    if rule == 'urge' or rule == 'urge_due' then
      return not (old > now_score and is_claim(old)) and tonumber(new) < old and new or nil
    end
    if old < 0 or rule == 'sweep' and old > now_score and is_claim(old) then return nil end
    if old < tonumber(new) or old > tonumber(latest[i]) then return new end
    return unclaim(old)
  end)
end

function operations.scores(request)
  local scores = {}
  for i, queue in ipairs(request.queues) do
    scores[i] = call('ZSCORE', queue_key(queue), request.card) or cjson.null
  end
  return scores
end

function operations.backlogs(queues)
  local backlogs = {}
  for i, queue in ipairs(queues) do
    local key = queue_key(queue)
    backlogs[i] = {
      queued = call('ZCARD', key),
      due = call('ZCOUNT', key, '-inf', now_score_text),
      oldest = call('ZRANGEBYSCORE', key, '0', now_score_text, 'WITHSCORES', 'LIMIT', '0', '1')[2],
    }
  end
  return backlogs
end


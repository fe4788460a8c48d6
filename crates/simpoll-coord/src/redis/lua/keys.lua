-- The files of this directory are joined into one script; `script.rs` gives their order.
--
-- Keys, after the prefix:
--
--   queue:{job}[:{account}]     Sorted set of card ids, scored in Unix seconds. A due time is a
--                               whole millisecond, and the end of a claim lies on a half. Urgent
--                               cards score below zero. `score.rs` has the encoding.
--   concurrency:config:{type}   The limit, copied from SQL.
--   concurrency:current:{type}  The slots in all leases, plus any excess that an outsider has set.
--                               The excess blocks slots until a reset.
--   concurrency:leases          Hash of worker to JSON: its slots by queue, and when they lapse.
--   stats:concurrency:{type}    Hash: current_concurrency, peak_concurrency, reject_count_1h,
--                               saturated_since, relieved_at.
--   stats:{type}                Hash: success_count_1h, failure_count_1h, total_duration_1h.
--   card:{id}                   Hash: real_name_status, last_realname_check_at, matched_config_id.
--                               An unknown value is empty. For other software; never read here.
--   account:{name}              Hash: hold, hold_until, last_turn, next_turn, token, token_until,
--                               signer, signer_until.
--   state                       Hash: healed_for (the run id of the server that was healed),
--                               opens_at, hour (of the _1h counters), and for each queue the
--                               routine cards claimed, whose parity says which end is next.
--   wake                        The channel that wakes workers.
--
-- Times in hashes are Unix microseconds. The present comes from the caller's clock, so only the
-- card cache rests on Redis's own expiry. Every operation is atomic.

local prefix = ARGV[3] .. ':'
local worker = ARGV[4]
local run_id = ARGV[5]
local generation = tonumber(ARGV[6])
local now_text, now = ARGV[7], tonumber(ARGV[7])
local now_score_text, now_score = ARGV[8], tonumber(ARGV[8])

local TASK_TYPES = { 'realname', 'carddata', 'package', 'stoprestart' }
local STATE = prefix .. 'state'
local LEASES = prefix .. 'concurrency:leases'

local function queue_key(queue) return prefix .. 'queue:' .. queue end
local function limit_key(task_type) return prefix .. 'concurrency:config:' .. task_type end
local function current_key(task_type) return prefix .. 'concurrency:current:' .. task_type end
local function slot_stats_key(task_type) return prefix .. 'stats:concurrency:' .. task_type end
local function tally_key(task_type) return prefix .. 'stats:' .. task_type end
local function account_key(account) return prefix .. 'account:' .. account end

-- Local names spare a lookup for each card.
local call, tonumber, unpack = redis.call, tonumber, unpack
local floor, max, min = math.floor, math.max, math.min

-- Each takes the decoded request, and returns the reply or nothing.
local operations = {}

local function wake_workers()
  call('PUBLISH', prefix .. 'wake', '')
end

-- Reads a value that an outsider may have written.
local function integer(text, least, most)
  local number = text and text:find('^%-?%d+$') and tonumber(text) or 0
  return max(least, min(most, number))
end


-- Runs the operation that the caller named.

local reply = operations[ARGV[1]](cjson.decode(ARGV[2]))
return reply == nil and 'null' or cjson.encode(reply)

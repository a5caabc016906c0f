-- Admits a request if the last window holds fewer than the limit. Returns 1 if it did.
-- KEYS: the log. ARGV: the limit, the window and the time in milliseconds, the request's name.
local limit, window, now = tonumber(ARGV[1]), tonumber(ARGV[2]), tonumber(ARGV[3])
redis.call('zremrangebyscore', KEYS[1], '-inf', now - window)
if redis.call('zcard', KEYS[1]) >= limit then
    return 0
end
redis.call('zadd', KEYS[1], now, ARGV[4])
redis.call('pexpire', KEYS[1], window)
return 1

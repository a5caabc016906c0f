-- Takes a token from a bucket that refills steadily. Returns 1 if there was one.
-- KEYS: the bucket. ARGV: its size, tokens a second, the time in milliseconds.
local size, rate, now = tonumber(ARGV[1]), tonumber(ARGV[2]), tonumber(ARGV[3])
local saved = redis.call('hmget', KEYS[1], 'tokens', 'time')
local idle = math.max(now - (tonumber(saved[2]) or now), 0)
local tokens = math.min((tonumber(saved[1]) or size) + idle / 1000 * rate, size)
local passes = tokens >= 1
if passes then
    tokens = tokens - 1
end
redis.call('hset', KEYS[1], 'tokens', tokens, 'time', now)
redis.call('expire', KEYS[1], 1 + math.ceil(size / rate))
return passes and 1 or 0

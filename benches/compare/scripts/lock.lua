-- Takes a reentrant lock. Returns nil if it did, or else the holder's remaining lease.
-- KEYS: the lock. ARGV: the lease in milliseconds, the owner.
if redis.call('exists', KEYS[1]) == 0 or redis.call('hexists', KEYS[1], ARGV[2]) == 1 then
    redis.call('hincrby', KEYS[1], ARGV[2], 1)
    redis.call('pexpire', KEYS[1], ARGV[1])
    return nil
end
return redis.call('pttl', KEYS[1])

package cinnabar.jedis;

import static cinnabar.support.Threads.collect;
import static cinnabar.support.Threads.successes;
import static cinnabar.support.Waiting.eventually;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;

import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** The callers pass the time, so the counts are exact on any machine. */
class LimiterTest extends Scenario {
    private static final long START_MS = 1_700_000_000_000L;
    private static final String FIXED_WINDOW = """
            local count = redis.call('INCR', KEYS[1])
            if count == 1 then redis.call('EXPIRE', KEYS[1], ARGV[2]) end
            return count <= tonumber(ARGV[1]) and 1 or 0""";
    private static final String SLIDING_WINDOW = """
            local now, window, limit = tonumber(ARGV[1]), tonumber(ARGV[2]), tonumber(ARGV[3])
            redis.call('ZREMRANGEBYSCORE', KEYS[1], 0, now - window)
            if redis.call('ZCARD', KEYS[1]) >= limit then return 0 end
            return redis.call('ZADD', KEYS[1], now, now .. '-' .. math.random())""";
    private static final String TOKEN_BUCKET = """
            local now, capacity, per_second = tonumber(ARGV[1]), tonumber(ARGV[2]), tonumber(ARGV[3])
            local state = redis.call('HMGET', KEYS[1], 'tokens', 'at')
            local tokens = math.min(capacity, (state[1] or capacity) + (now - (state[2] or now)) * per_second / 1000)
            local taken = tokens >= 1 and 1 or 0
            redis.call('HSET', KEYS[1], 'tokens', tokens - taken, 'at', now)
            return taken""";
    private static final String LEAKY_BUCKET = """
            local now, capacity, gap = tonumber(ARGV[1]), tonumber(ARGV[2]), tonumber(ARGV[3])
            local turn = math.max(now, redis.call('GET', KEYS[1]) or 0)
            if turn - now >= capacity * gap then return -1 end
            redis.call('SET', KEYS[1], turn + gap, 'EX', 3600)
            return turn - now""";

    @Test
    void aFixedWindowAdmitsItsLimitAndStartsAfreshWhenItExpires() throws Exception {
        assertEquals(10, admitted(FIXED_WINDOW, 10, 3600));
        assertEquals("" + THREADS, jedis.get("limit"));
        assertEquals(3600, jedis.ttl("limit"), 300);
        jedis.pexpire("limit", 1);
        eventually(() -> assertFalse(jedis.exists("limit")));
        assertEquals(10, admitted(FIXED_WINDOW, 10, 3600));
    }

    @Test
    void aSlidingWindowForgetsEachRequestInItsTurn() throws Exception {
        assertEquals(3, successes(3, thread -> eval(SLIDING_WINDOW, "limit", START_MS, 1000, 10) == 1));
        assertEquals(7, admitted(SLIDING_WINDOW, START_MS + 500, 1000, 10));
        assertEquals(0, admitted(SLIDING_WINDOW, START_MS + 999, 1000, 10));
        assertEquals(3, admitted(SLIDING_WINDOW, START_MS + 1000, 1000, 10));
    }

    @Test
    void aTokenBucketKeepsFractionsOfTokens() throws Exception {
        assertEquals(10, admitted(TOKEN_BUCKET, START_MS, 10, 5));
        assertEquals(2, admitted(TOKEN_BUCKET, START_MS + 500, 10, 5));
        assertEquals(Map.of("tokens", "0.5", "at", "1700000000500"), jedis.hgetAll("limit"));
        assertEquals(1, admitted(TOKEN_BUCKET, START_MS + 600, 10, 5));
        assertEquals(10, admitted(TOKEN_BUCKET, START_MS + 60_000, 10, 5));
    }

    @Test
    void aLeakyBucketSpacesRequestsEvenly() throws Exception {
        var delays = collect(THREADS, thread -> eval(LEAKY_BUCKET, "limit", START_MS, 4, 100));
        assertEquals(List.of(0L, 100L, 200L, 300L), delays.stream().filter(delay -> delay >= 0).sorted().toList());
        assertEquals(150, eval(LEAKY_BUCKET, "limit", START_MS + 250, 4, 100));
    }

    private long admitted(String script, Object... arguments) throws Exception {
        return successes(THREADS, thread -> eval(script, "limit", arguments) == 1);
    }
}

package cinnabar.jedis;

import static cinnabar.support.Threads.collect;
import static cinnabar.support.Threads.together;
import static cinnabar.support.Waiting.eventually;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.Collections;
import java.util.UUID;
import org.junit.jupiter.api.Test;
import redis.clients.jedis.params.SetParams;

class LockTest extends Scenario {
    private static final int LEASE_MS = 600_000;
    private static final String RELEASE =
            "return redis.call('GET', KEYS[1]) == ARGV[1] and redis.call('DEL', KEYS[1]) or 0";
    private static final String RENEW =
            "return redis.call('GET', KEYS[1]) == ARGV[1] and redis.call('PEXPIRE', KEYS[1], ARGV[2]) or 0";
    private static final String ENTER = """
            if redis.call('EXISTS', KEYS[1]) == 1 and redis.call('HEXISTS', KEYS[1], ARGV[1]) == 0 then return 0 end
            local depth = redis.call('HINCRBY', KEYS[1], ARGV[1], 1)
            redis.call('PEXPIRE', KEYS[1], ARGV[2])
            return depth""";
    private static final String LEAVE = """
            if redis.call('HEXISTS', KEYS[1], ARGV[1]) == 0 then return -1 end
            local depth = redis.call('HINCRBY', KEYS[1], ARGV[1], -1)
            if depth == 0 then redis.call('DEL', KEYS[1]) end
            return depth""";

    @Test
    void aLockGuardsAReadAndAWrite() throws Exception {
        jedis.set("balance", "0");
        together(THREADS, thread -> {
            for (int round = 0; round < 5; round++) {
                String token = UUID.randomUUID().toString();
                while (!acquire(token, LEASE_MS)) {
                    Thread.sleep(2);
                }
                jedis.set("balance", "" + (Long.parseLong(jedis.get("balance")) + 1));
                assertEquals(1, eval(RELEASE, "lock", token));
            }
        });
        assertEquals("" + 5 * THREADS, jedis.get("balance"));
    }

    @Test
    void anOwnerWhoseLeaseRanOutCannotHarmTheNext() {
        assertTrue(acquire("slow", 20));
        eventually(() -> assertTrue(acquire("next", LEASE_MS)));
        assertEquals(0, eval(RELEASE, "lock", "slow"));
        assertEquals(0, eval(RENEW, "lock", "slow", 1));
        assertEquals("next", jedis.get("lock"));
    }

    @Test
    void renewingMovesTheDeadline() {
        assertTrue(acquire("owner", LEASE_MS));
        long deadline = jedis.pexpireTime("lock");
        assertEquals(1, eval(RENEW, "lock", "owner", 2 * LEASE_MS));
        assertTrue(jedis.pexpireTime("lock") >= deadline + LEASE_MS);
        assertFalse(acquire("other", LEASE_MS));
    }

    @Test
    void aReentrantLockCountsItsOwnersEntries() throws Exception {
        var depths = collect(THREADS, thread -> eval(ENTER, "lock", thread, LEASE_MS));
        assertEquals(THREADS - 1, Collections.frequency(depths, 0L));
        int owner = depths.indexOf(1L);
        assertEquals(2, eval(ENTER, "lock", owner, LEASE_MS));
        assertEquals(-1, eval(LEAVE, "lock", "other"));
        assertEquals(1, eval(LEAVE, "lock", owner));
        assertEquals(0, eval(ENTER, "lock", "other", LEASE_MS));
        assertEquals(0, eval(LEAVE, "lock", owner));
        assertEquals(1, eval(ENTER, "lock", "other", LEASE_MS));
    }

    private boolean acquire(String token, long leaseMs) {
        return "OK".equals(jedis.set("lock", token, SetParams.setParams().nx().px(leaseMs)));
    }
}

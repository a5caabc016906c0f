package cinnabar.redisson;

import static cinnabar.support.Threads.inBackground;
import static cinnabar.support.Threads.successes;
import static cinnabar.support.Threads.together;
import static cinnabar.support.Waiting.PATIENCE_MS;
import static cinnabar.support.Waiting.eventually;
import static cinnabar.support.Waiting.next;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.List;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.redisson.Redisson;
import org.redisson.api.RLock;
import org.redisson.api.RateIntervalUnit;
import org.redisson.api.RateType;

class LockTest extends Scenario {
    @Test
    void aReentrantLockGuardsAReadAndAWrite() throws Exception {
        together(THREADS, thread -> {
            RLock lock = instanceOf(thread).getLock("lock");
            var balance = instanceOf(thread).getAtomicLong("balance");
            for (int round = 0; round < 5; round++) {
                lock.lock();
                lock.lock();
                assertEquals(2, lock.getHoldCount());
                lock.unlock();
                balance.set(balance.get() + 1);
                lock.unlock();
            }
        });
        assertEquals(5 * THREADS, redisson.getAtomicLong("balance").get());
        assertThrows(IllegalMonitorStateException.class, redisson.getLock("lock")::unlock);
    }

    @Test
    void theWatchdogRenewsALockUntilItsOwnerIsGone() throws Exception {
        var owner = Redisson.create(config().setLockWatchdogTimeout(6000));
        try {
            owner.getLock("lock").lock();
            String deadline = server.call("PEXPIRETIME lock");
            eventually(() -> assertNotEquals(deadline, server.call("PEXPIRETIME lock")));
            assertFalse(other.getLock("lock").tryLock());
        } finally {
            owner.shutdown(0, 15, SECONDS);
        }
        assertTrue(other.getLock("lock").tryLock(PATIENCE_MS, MILLISECONDS));
        other.getLock("lock").unlock();
    }

    @Test
    void aFairLockServesWaitersInOrder() throws Exception {
        RLock held = redisson.getFairLock("fair");
        held.lock();
        var served = new LinkedBlockingQueue<Integer>();
        for (int i = 0; i < 4; i++) {
            int waiter = i;
            inBackground(() -> {
                RLock lock = instanceOf(waiter).getFairLock("fair");
                lock.lock();
                served.add(waiter);
                lock.unlock();
                return null;
            });
            eventually(() -> assertEquals(":" + (waiter + 1), server.call("LLEN redisson_lock_queue:{fair}")));
        }
        held.unlock();
        assertEquals(List.of(0, 1, 2, 3), List.of(next(served), next(served), next(served), next(served)));
        eventually(() -> assertFalse(held.isLocked()));
    }

    @Test
    void readersShareAndAWriterWaitsForThem() throws Exception {
        var here = redisson.getReadWriteLock("page");
        var there = other.getReadWriteLock("page");
        assertTrue(here.readLock().tryLock());
        assertTrue(there.readLock().tryLock());
        assertFalse(inBackground(() -> there.writeLock().tryLock()).get());
        var writer = inBackground(() -> there.writeLock().tryLock(PATIENCE_MS, 600_000, MILLISECONDS));
        here.readLock().unlock();
        there.readLock().unlock();
        assertTrue(writer.get());
        assertFalse(here.readLock().tryLock());
    }

    @Test
    void aMultiLockTakesAllOrNone() {
        RLock both = redisson.getMultiLock(redisson.getLock("a"), redisson.getLock("b"));
        other.getLock("b").lock();
        assertFalse(both.tryLock());
        assertFalse(other.getLock("a").isLocked());
        other.getLock("b").unlock();
        assertTrue(both.tryLock());
        assertEquals(List.of(false, false), List.of(other.getLock("a").tryLock(), other.getLock("b").tryLock()));
        both.unlock();
        assertEquals(0, redisson.getKeys().countExists("a", "b"));
    }

    @Test
    void aSemaphoreHandsOutItsPermitsAndWakesAWaiter() throws Exception {
        assertTrue(redisson.getSemaphore("seats").trySetPermits(3));
        assertEquals(3, successes(THREADS, thread -> instanceOf(thread).getSemaphore("seats").tryAcquire()));
        var waiter = other.getSemaphore("seats").acquireAsync(2);
        redisson.getSemaphore("seats").release(3);
        waiter.get();
        assertEquals(1, redisson.getSemaphore("seats").availablePermits());
    }

    @Test
    void aLatchOpensAtZero() throws Exception {
        var latch = redisson.getCountDownLatch("latch");
        assertTrue(latch.trySetCount(THREADS + 1));
        var waiter = inBackground(() -> other.getCountDownLatch("latch").await(PATIENCE_MS, MILLISECONDS));
        together(THREADS, thread -> latch.countDown());
        assertEquals(1, latch.getCount());
        assertFalse(waiter.isDone());
        latch.countDown();
        assertTrue(waiter.get());
    }

    @Test
    @SuppressWarnings("deprecation") // The form that both versions have.
    void aRateLimiterIsSharedAndRefills() throws Exception {
        assertTrue(redisson.getRateLimiter("hourly").trySetRate(RateType.OVERALL, 10, 1, RateIntervalUnit.HOURS));
        assertEquals(10, successes(THREADS, thread -> instanceOf(thread).getRateLimiter("hourly").tryAcquire()));
        var quick = redisson.getRateLimiter("quick");
        assertTrue(quick.trySetRate(RateType.OVERALL, 2, 200, RateIntervalUnit.MILLISECONDS));
        long startMs = System.currentTimeMillis();
        IntStream.range(0, 5).forEach(request -> quick.acquire());
        assertTrue(System.currentTimeMillis() - startMs >= 400);
    }
}

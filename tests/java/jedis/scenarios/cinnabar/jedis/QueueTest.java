package cinnabar.jedis;

import static cinnabar.support.Threads.collect;
import static cinnabar.support.Threads.inBackground;
import static cinnabar.support.Threads.together;
import static cinnabar.support.Waiting.eventually;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;

import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import redis.clients.jedis.StreamEntryID;
import redis.clients.jedis.params.XAddParams;
import redis.clients.jedis.params.XClaimParams;
import redis.clients.jedis.params.XPendingParams;
import redis.clients.jedis.params.XReadGroupParams;
import redis.clients.jedis.resps.StreamEntry;
import redis.clients.jedis.resps.StreamPendingEntry;

@SuppressWarnings("deprecation") // Applications still call the forms that newer Jedis has replaced.
class QueueTest extends Scenario {
    private static final List<String> JOBS = IntStream.range(100, 200).mapToObj(number -> "job" + number).toList();

    @Test
    void pollersOfADelayQueueTakeEachDueJobOnce() throws Exception {
        long now = 1_700_000_000_000L;
        for (int i = 0; i < JOBS.size(); i++) {
            jedis.zadd("delayed", now - 59 + i, JOBS.get(i));
        }
        var taken = new LinkedBlockingQueue<String>();
        together(THREADS, thread -> {
            List<String> due;
            do {
                due = jedis.zrangeByScore("delayed", 0, now, 0, 3);
                due.stream().filter(job -> jedis.zrem("delayed", job) == 1).forEach(taken::add);
            } while (!due.isEmpty());
        });
        assertEquals(JOBS.subList(0, 60), taken.stream().sorted().toList());
        assertEquals(JOBS.subList(60, 100), jedis.zrange("delayed", 0, -1));
    }

    @Test
    void blockedWorkersShareTheJobs() throws Exception {
        var done = new LinkedBlockingQueue<String>();
        var workers = inBackground(() -> collect(THREADS, thread -> {
            while (true) {
                String job = jedis.blpop(0, "work").get(1);
                if (job.equals("stop")) {
                    return job;
                }
                done.add(job);
            }
        }));
        eventually(() -> assertEquals("" + THREADS, server.info("blocked_clients")));
        JOBS.forEach(job -> jedis.rpush("work", job));
        jedis.rpush("work", Collections.nCopies(THREADS, "stop").toArray(String[]::new));
        workers.get();
        assertEquals(JOBS, done.stream().sorted().toList());
        assertNull(jedis.blpop(0.01, "work"));
    }

    @Test
    void aGroupRetriesWhatACrashedConsumerHeld() throws Exception {
        assertEquals("OK", jedis.xgroupCreate("orders", "billing", new StreamEntryID(), true));
        var ids = JOBS.stream().map(job -> jedis.xadd("orders", XAddParams.xAddParams(), Map.of("job", job))).toList();
        assertEquals(5, read("crashed").size());
        var done = new LinkedBlockingQueue<String>();
        Consumer<StreamEntry> handle = entry -> {
            done.add(entry.getFields().get("job"));
            assertEquals(1, jedis.xack("orders", "billing", entry.getID()));
        };
        together(THREADS, thread -> {
            for (var entries = read("worker" + thread); !entries.isEmpty(); entries = read("worker" + thread)) {
                entries.forEach(handle);
            }
        });
        assertEquals(Map.of("crashed", 5L), jedis.xpending("orders", "billing").getConsumerMessageCount());

        eventually(() -> assertEquals(5, pending(20).size()));
        var stuck = pending(20).stream().map(StreamPendingEntry::getID).toArray(StreamEntryID[]::new);
        assertEquals(ids.subList(0, 5), List.of(stuck));
        var claim = XClaimParams.xClaimParams();
        assertEquals(List.of(), jedis.xclaim("orders", "billing", "hasty", 3_600_000, claim, stuck));
        var claimed = jedis.xclaim("orders", "billing", "rescuer", 20, claim, stuck);
        var holders = pending(0).stream().map(entry -> entry.getConsumerName() + " " + entry.getDeliveredTimes());
        assertEquals(Collections.nCopies(5, "rescuer 2"), holders.toList());
        claimed.forEach(handle);
        assertEquals(JOBS, done.stream().sorted().toList());
        assertEquals(List.of(), pending(0));
    }

    private List<StreamEntry> read(String consumer) {
        var streams = jedis.xreadGroup("billing", consumer, XReadGroupParams.xReadGroupParams().count(5),
                Map.of("orders", StreamEntryID.XREADGROUP_UNDELIVERED_ENTRY));
        return streams == null ? List.of() : streams.get(0).getValue();
    }

    private List<StreamPendingEntry> pending(long idleMs) {
        return jedis.xpending("orders", "billing", XPendingParams.xPendingParams("-", "+", 100).idle(idleMs));
    }
}

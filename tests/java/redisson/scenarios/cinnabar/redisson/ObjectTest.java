package cinnabar.redisson;

import static cinnabar.support.Threads.inBackground;
import static cinnabar.support.Waiting.PATIENCE;
import static cinnabar.support.Waiting.PATIENCE_MS;
import static cinnabar.support.Waiting.eventually;
import static cinnabar.support.Waiting.next;
import static java.util.concurrent.TimeUnit.HOURS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.redisson.api.BatchOptions;
import org.redisson.api.LocalCachedMapOptions;
import org.redisson.api.RBlockingDeque;
import org.redisson.api.RBloomFilter;
import org.redisson.api.RGeo;
import org.redisson.api.RLocalCachedMap;
import org.redisson.api.RMapCache;
import org.redisson.api.RScoredSortedSet;
import org.redisson.api.RStream;
import org.redisson.api.TransactionOptions;
import org.redisson.api.map.event.EntryExpiredListener;
import org.redisson.api.stream.StreamAddArgs;
import org.redisson.api.stream.StreamCreateGroupArgs;
import org.redisson.api.stream.StreamReadGroupArgs;
import org.redisson.client.protocol.ScoredEntry;

@SuppressWarnings("deprecation") // Redisson 4 has replaced some of what applications use.
class ObjectTest extends Scenario {
    @Test
    void aDelayedQueueDeliversWhenDue() throws Exception {
        RBlockingDeque<String> due = redisson.getBlockingDeque("orders");
        var delayed = redisson.getDelayedQueue(due);
        var first = other.<String>getBlockingDeque("orders").takeAsync();
        long startMs = System.currentTimeMillis();
        delayed.offer("never", 1, HOURS);
        delayed.offer("first", 200, MILLISECONDS);
        delayed.offer("second", 400, MILLISECONDS);
        assertEquals(List.of("first", "second"), List.of(first.get(), due.take()));
        assertTrue(System.currentTimeMillis() - startMs >= 400);
        assertEquals(List.of("never"), delayed.readAll());
        assertTrue(delayed.remove("never"));
        delayed.destroy();
    }

    @Test
    void aBloomFilterOnABitmapKnowsWhatItWasGiven() {
        RBloomFilter<String> filter = redisson.getBloomFilter("seen");
        assertTrue(filter.tryInit(10_000, 0.001));
        assertFalse(other.getBloomFilter("seen").tryInit(10_000, 0.001));
        server.audit().expect(Version.ERRORS_OF_A_SECOND_BLOOM_INIT);
        IntStream.range(0, 50).forEach(number -> assertTrue(filter.add("user" + number)));
        RBloomFilter<String> same = other.getBloomFilter("seen");
        assertEquals(50, IntStream.range(0, 100).filter(number -> same.contains("user" + number)).count());
        assertEquals(50, same.count());
    }

    @Test
    void aMapCacheAnnouncesWhatExpires() throws Exception {
        assumeTrue(mode == Mode.SINGLE || Version.HEARS_EXPIRY_IN_A_CLUSTER, "a fault of this client, on Redis too");
        var expired = new LinkedBlockingQueue<String>();
        RMapCache<String, String> cache = redisson.getMapCache("cache");
        EntryExpiredListener<String, String> listener = event -> expired.add(event.getKey() + "=" + event.getValue());
        cache.addListener(listener);
        cache.put("lasting", "1", 1, HOURS);
        cache.put("brief", "2", 100, MILLISECONDS);
        assertEquals("brief=2", next(expired));
        assertEquals(Map.of("lasting", "1"), cache.readAllMap());
        cache.destroy();
    }

    @Test
    void aLocalCacheHearsOfChangesElsewhere() {
        RLocalCachedMap<String, Integer> here = redisson.getLocalCachedMap("prices", LocalCachedMapOptions.defaults());
        RLocalCachedMap<String, Integer> there = other.getLocalCachedMap("prices", LocalCachedMapOptions.defaults());
        here.put("tea", 3);
        assertEquals(Map.of("tea", 3), here.getCachedMap());
        assertEquals(3, there.put("tea", 4));
        eventually(() -> assertEquals(Map.of(), here.getCachedMap()));
        assertEquals(4, here.get("tea"));
        here.destroy();
        there.destroy();
    }

    @Test
    void topicsDeliverEveryMessage() throws Exception {
        var heard = new LinkedBlockingQueue<String>();
        other.getTopic("news").addListener(String.class, (channel, message) -> heard.add(channel + " " + message));
        assertEquals(1, redisson.getTopic("news").publish("hello"));
        assertEquals("news hello", next(heard));

        var reliable = other.getReliableTopic("events");
        reliable.addListener(String.class, (channel, message) -> heard.add(message));
        for (String event : List.of("a", "b", "c")) {
            assertEquals(1, redisson.getReliableTopic("events").publish(event));
            assertEquals(event, next(heard));
            eventually(() -> assertEquals(0, reliable.size()));
        }
        // Redisson 3 sends a bad XRANGE if the listener goes between two reads.
        eventually(() -> assertEquals("1", server.info("blocked_clients")));
        reliable.removeAllListeners();
    }

    @Test
    void aStreamGroupHandsOverWhatIsPending() throws Exception {
        RStream<String, Integer> stream = redisson.getStream("orders");
        stream.createGroup(StreamCreateGroupArgs.name("billing").makeStream());
        var waiting = StreamReadGroupArgs.neverDelivered().timeout(PATIENCE);
        var read = inBackground(() -> stream.readGroup("billing", "crashed", waiting));
        var id = stream.add(StreamAddArgs.entry("amount", 7));
        assertEquals(Map.of(id, Map.of("amount", 7)), read.get());
        assertEquals(Map.of("crashed", 1L), stream.getPendingInfo("billing").getConsumerNames());
        assertEquals(read.get(), stream.claim("billing", "rescuer", 0, SECONDS, id));
        assertEquals(1, stream.ack("billing", id));
        assertEquals(id, stream.getInfo().getLastGeneratedId());
        assertEquals(0, stream.listGroups().get(0).getPending());
        assertEquals(2, stream.listConsumers("billing").size());
    }

    @Test
    void aScoredSetRanksAndIterates() {
        RScoredSortedSet<Integer> board = redisson.getScoredSortedSet("board");
        var scores = new HashMap<Integer, Double>();
        IntStream.range(0, 500).forEach(player -> scores.put(player, player + 0.1));
        assertEquals(500, board.addAll(scores));
        assertEquals(1007.1, board.addScore(7, 1000));
        assertEquals(List.of(new ScoredEntry<>(1007.1, 7), new ScoredEntry<>(499.1, 499)),
                List.copyOf(board.entryRangeReversed(0, 1)));
        assertEquals(1, board.revRank(499));
        var seen = new HashSet<Integer>();
        board.forEach(seen::add);
        assertEquals(scores.keySet(), seen);
        assertEquals(0, board.pollFirst());
    }

    @Test
    void shopsAreFoundNearby() {
        RGeo<String> shops = redisson.getGeo("shops");
        shops.add(116.405, 39.915, "near");
        shops.add(116.404, 39.923, "north");
        shops.add(121.47, 31.23, "far");
        var area = Version.around(116.404, 39.915, 1000);
        assertEquals(List.of("near", "north"), shops.search(area));
        assertEquals(85.3, shops.searchWithDistance(area).get("near"), 0.3);
        assertEquals(31.23, shops.pos("far").get("far").getLatitude(), 1e-5);
    }

    @Test
    void batchesRunPipelinedAtomicOrUnanswered() {
        var atomic = BatchOptions.defaults().executionMode(BatchOptions.ExecutionMode.REDIS_WRITE_ATOMIC);
        assertEquals(List.of(1L, 3L), count(BatchOptions.defaults()));
        assertEquals(List.of(4L, 6L), count(atomic));
        count(BatchOptions.defaults().skipResult());
        assertEquals(9, other.getAtomicLong("count").get());
    }

    @Test
    void aTransactionShowsAllOrNothing() {
        var options = TransactionOptions.defaults().timeout(PATIENCE_MS, MILLISECONDS)
                .responseTimeout(PATIENCE_MS, MILLISECONDS);
        var abandoned = redisson.createTransaction(options);
        abandoned.getMap("{ann}cart").put("cake", 1);
        abandoned.rollback();
        var transaction = redisson.createTransaction(options);
        transaction.getMap("{ann}cart").put("tea", 2);
        transaction.getBucket("{ann}state").set("paid");
        assertEquals(Map.of(), other.getMap("{ann}cart").readAllMap());
        transaction.commit();
        assertEquals(Map.of("tea", 2), other.getMap("{ann}cart").readAllMap());
        assertEquals("paid", other.getBucket("{ann}state").get());
    }

    private List<?> count(BatchOptions options) {
        var batch = redisson.createBatch(options);
        batch.getAtomicLong("count").incrementAndGetAsync();
        batch.getAtomicLong("count").addAndGetAsync(2);
        return batch.execute().getResponses();
    }
}

package cinnabar.spring;

import static cinnabar.support.Threads.inBackground;
import static cinnabar.support.Threads.successes;
import static cinnabar.support.Threads.together;
import static cinnabar.support.Waiting.PATIENCE;
import static cinnabar.support.Waiting.eventually;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import cinnabar.support.NeedsBloom;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.springframework.data.geo.Circle;
import org.springframework.data.geo.Distance;
import org.springframework.data.geo.Metrics;
import org.springframework.data.geo.Point;
import org.springframework.data.redis.connection.RedisGeoCommands.GeoRadiusCommandArgs;
import org.springframework.data.redis.connection.stream.Consumer;
import org.springframework.data.redis.connection.stream.ReadOffset;
import org.springframework.data.redis.connection.stream.StreamOffset;
import org.springframework.data.redis.core.RedisCallback;
import org.springframework.data.redis.core.ScanOptions;
import org.springframework.data.redis.core.ZSetOperations.TypedTuple;
import org.springframework.data.redis.core.script.RedisScript;

@SuppressWarnings({"deprecation", "unchecked"}) // The forms that both versions have; generic varargs.
class TemplateTest extends Scenario {
    @Test
    void values() throws Exception {
        var values = redis.opsForValue();
        assertEquals(1, successes(16, thread -> values.setIfAbsent("lock", "owner", Duration.ofHours(1))));
        assertEquals(3600, redis.getExpire("lock"), 300);
        together(16, thread -> values.increment("count", 2));
        values.set("name", "李雷", Duration.ofHours(1));
        assertEquals(Arrays.asList("32", "李雷", null), values.multiGet(List.of("count", "name", "nothing")));
        assertEquals(32.5, values.increment("count", 0.5));
        assertEquals("owner", values.getAndDelete("lock"));
        assertEquals(Set.of("count", "name"), redis.keys("*"));
        try (var cursor = redis.scan(ScanOptions.scanOptions().match("n*").build())) {
            assertEquals(List.of("name"), cursor.stream().toList());
        }
    }

    @Test
    void hashes() {
        var hashes = redis.<String, String>opsForHash();
        hashes.putAll("cart", Map.of("tea", "1", "cake", "2"));
        assertEquals(4, hashes.increment("cart", "tea", 3));
        assertFalse(hashes.putIfAbsent("cart", "tea", "9"));
        assertEquals(Map.of("tea", "4", "cake", "2"), hashes.entries("cart"));
        assertEquals(1, hashes.delete("cart", "cake", "nothing"));
    }

    @Test
    void lists() throws Exception {
        var lists = redis.opsForList();
        var waiter = inBackground(() -> lists.leftPop("jobs", PATIENCE));
        eventually(() -> assertEquals("1", server.info("blocked_clients")));
        assertEquals(4, lists.rightPushAll("jobs", "a", "b", "c", "d"));
        assertEquals("a", waiter.get());
        lists.trim("jobs", 0, 1);
        assertEquals(List.of("b", "c"), lists.range("jobs", 0, -1));
    }

    @Test
    void sets() {
        var sets = redis.opsForSet();
        assertEquals(3, sets.add("ann", "cy", "di", "ed"));
        assertEquals(2, sets.add("bob", "di", "flo"));
        assertEquals(Set.of("di"), sets.intersect("ann", "bob"));
        assertTrue(sets.isMember("ann", "cy"));
        assertEquals(4, sets.unionAndStore("ann", "bob", "all"));
    }

    @Test
    void sortedSets() {
        var board = redis.opsForZSet();
        assertTrue(board.add("board", "ann", 90.829125341));
        assertEquals(1.7e12, board.incrementScore("board", "bob", 1.7e12));
        assertEquals(List.of(TypedTuple.of("bob", 1.7e12), TypedTuple.of("ann", 90.829125341)),
                List.copyOf(board.reverseRangeWithScores("board", 0, -1)));
        assertEquals(1, board.reverseRank("board", "ann"));
        assertEquals(Set.of("ann"), board.rangeByScore("board", Double.NEGATIVE_INFINITY, 100));
        assertNull(board.score("board", "nobody"));
    }

    @Test
    void places() {
        var geo = redis.opsForGeo();
        assertEquals(3, geo.add("shops", Map.of("near", new Point(116.405, 39.915),
                "north", new Point(116.404, 39.923), "far", new Point(121.47, 31.23))));
        var found = geo.radius("shops", new Circle(new Point(116.404, 39.915), new Distance(1, Metrics.KILOMETERS)),
                GeoRadiusCommandArgs.newGeoRadiusArgs().includeDistance().sortAscending()).getContent();
        assertEquals(List.of("near", "north"), found.stream().map(shop -> shop.getContent().getName()).toList());
        assertEquals(0.0853, found.get(0).getDistance().getValue(), 0.0003);
        assertEquals(121.47, geo.position("shops", "far").get(0).getX(), 1e-5);
    }

    @Test
    void visitors() {
        var visitors = redis.opsForHyperLogLog();
        assertEquals(1, visitors.add("monday", "ann", "bob"));
        assertEquals(1, visitors.add("tuesday", "bob", "cy"));
        visitors.union("week", "monday", "tuesday");
        assertEquals(3, visitors.size("week"));
    }

    @Test
    void streams() {
        var streams = redis.<String, String>opsForStream();
        assertEquals("OK", streams.createGroup("orders", ReadOffset.from("0"), "billing"));
        var id = streams.add("orders", Map.of("item", "tea"));
        var unread = StreamOffset.create("orders", ReadOffset.lastConsumed());
        var records = streams.read(Consumer.from("billing", "clerk"), unread);
        assertEquals(List.of(Map.entry(id, Map.of("item", "tea"))),
                records.stream().map(record -> Map.entry(record.getId(), record.getValue())).toList());
        assertEquals(Map.of("clerk", 1L), streams.pending("orders", "billing").getPendingMessagesPerConsumer());
        assertEquals(1, streams.acknowledge("orders", "billing", id));
        assertEquals(0, streams.groups("orders").get(0).pendingCount());
    }

    @Test
    void scriptsAreSentAgainWhenTheServerLacksThem() throws Exception {
        var take = RedisScript.of("return redis.call('DECR', KEYS[1]) >= 0", Boolean.class);
        redis.opsForValue().set("stock", "10");
        assertEquals(10, successes(16, thread -> redis.execute(take, List.of("stock"))));
        assertEquals("+OK", server.call("SCRIPT FLUSH"));
        assertFalse(redis.execute(take, List.of("stock")));
    }

    @Test
    @NeedsBloom
    void bloomFiltersAreReachedThroughScripts() {
        var call = RedisScript.of("return redis.call(ARGV[1], KEYS[1], ARGV[2])", Long.class);
        assertEquals(1, redis.execute(call, List.of("seen"), "BF.ADD", "a"));
        assertEquals(0, redis.execute(call, List.of("seen"), "BF.ADD", "a"));
        assertEquals(1, redis.execute(call, List.of("seen"), "BF.EXISTS", "a"));
        assertEquals(0, redis.execute(call, List.of("seen"), "BF.EXISTS", "b"));
    }

    @Test
    void pipelines() {
        RedisCallback<Object> count = connection -> {
            IntStream.range(0, 1000).forEach(i -> connection.stringCommands().incr("count".getBytes(UTF_8)));
            return null;
        };
        assertEquals(LongStream.rangeClosed(1, 1000).boxed().toList(), redis.executePipelined(count));
    }
}

package cinnabar.jedis;

import static cinnabar.support.Threads.collect;
import static cinnabar.support.Threads.successes;
import static cinnabar.support.Threads.together;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import cinnabar.support.NeedsBloom;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import redis.clients.jedis.GeoCoordinate;
import redis.clients.jedis.Response;
import redis.clients.jedis.args.BitOP;
import redis.clients.jedis.args.GeoUnit;
import redis.clients.jedis.bloom.BFInsertParams;
import redis.clients.jedis.bloom.BFReserveParams;
import redis.clients.jedis.exceptions.JedisNoScriptException;
import redis.clients.jedis.params.GeoSearchParam;
import redis.clients.jedis.resps.GeoRadiusResponse;
import redis.clients.jedis.resps.Tuple;

@SuppressWarnings("deprecation") // Applications still call the forms that newer Jedis has replaced.
class DataTest extends Scenario {
    @Test
    void aLeaderboardBreaksTiesByWhoCameFirst() {
        long now = 1_708_746_590_000L;
        var scores = Map.of("late", score(90, now + 1), "early", score(90, now), "best", score(91, now + 9000));
        assertEquals(3, jedis.zadd("board", scores));
        var ranking = List.of("best", "early", "late").stream().map(name -> new Tuple(name, scores.get(name)));
        assertEquals(ranking.toList(), jedis.zrevrangeWithScores("board", 0, 9));
        assertEquals(2, jedis.zrevrank("board", "late"));
        assertEquals(scores.get("late") + 5, jedis.zincrby("board", 5, "late"));
        assertEquals(0, jedis.zrevrank("board", "late"));
        assertNull(jedis.zscore("board", "nobody"));
    }

    @Test
    void noPointIsLostWhenPlayersScoreAtOnce() throws Exception {
        together(THREADS, thread -> {
            try (var pipeline = jedis.pipelined()) {
                IntStream.range(0, 200).forEach(player -> pipeline.zincrby("board", player, "player" + player));
            }
        });
        var top = List.of(new Tuple("player199", 199.0 * THREADS), new Tuple("player198", 198.0 * THREADS));
        assertEquals(top, jedis.zrevrangeWithScores("board", 0, 1));
        assertEquals(100, jedis.zcount("board", "(" + 99.0 * THREADS, "+inf"));
    }

    @Test
    void shopsAreFoundByRadiusAndByBox() {
        var here = new GeoCoordinate(116.404, 39.915);
        assertEquals(4, jedis.geoadd("shops", Map.of(
                "near", new GeoCoordinate(116.405, 39.915), "north", new GeoCoordinate(116.404, 39.923),
                "corner", new GeoCoordinate(116.414, 39.923), "far", new GeoCoordinate(121.47, 31.23))));
        var circle = jedis.geosearch("shops",
                new GeoSearchParam().fromLonLat(here).byRadius(1, GeoUnit.KM).withDist().withCoord().asc());
        assertEquals(List.of("near", "north"), names(circle));
        assertEquals(0.0853, circle.get(0).getDistance(), 0.0003);
        assertEquals(116.405, circle.get(0).getCoordinate().getLongitude(), 1e-5);
        assertEquals(List.of("corner", "north", "near"),
                names(jedis.geosearch("shops", new GeoSearchParam().fromLonLat(here).byBox(2, 2, GeoUnit.KM).desc())));
        assertEquals(List.of("near"), names(jedis.georadius("shops", 116.404, 39.915, 100, GeoUnit.M)));
        assertEquals(853, jedis.geodist("shops", "north", "corner"), 1);
        assertNull(jedis.geopos("shops", "closed").get(0));
    }

    @Test
    void checkInsAreBitsOfAMonth() {
        IntStream.of(2, 3, 6, 7, 8).forEach(day -> assertFalse(jedis.setbit("{march}ann", day, true)));
        IntStream.of(3, 8, 20).forEach(day -> assertFalse(jedis.setbit("{march}bob", day, true)));
        assertTrue(jedis.setbit("{march}ann", 8, true));
        assertEquals(5, jedis.bitcount("{march}ann"));
        assertEquals(2, jedis.bitpos("{march}ann", true));
        assertEquals(List.of(0b001100111L), jedis.bitfield("{march}ann", "GET", "u9", "0"));
        assertEquals(3, jedis.bitop(BitOP.AND, "{march}both", "{march}ann", "{march}bob"));
        assertEquals(2, jedis.bitcount("{march}both"));
    }

    @Test
    void visitorsAreCountedAcrossDays() {
        jedis.pfadd("{visits}monday", visitors(0, 6000));
        jedis.pfadd("{visits}tuesday", visitors(4000, 10_000));
        assertEquals(0, jedis.pfadd("{visits}monday", visitors(0, 100)));
        assertEquals("OK", jedis.pfmerge("{visits}week", "{visits}monday", "{visits}tuesday"));
        assertEquals(10_011, jedis.pfcount("{visits}week"), "the estimate of 10,000 that Redis makes");
        assertEquals(jedis.pfcount("{visits}week"), jedis.pfcount("{visits}monday", "{visits}tuesday"));
    }

    @Test
    void commonFollowsAreAnIntersection() {
        jedis.sadd("{follows}ann", "cy", "di", "李雷");
        jedis.sadd("{follows}bob", "di", "李雷", "flo");
        assertEquals(Set.of("di", "李雷"), jedis.sinter("{follows}ann", "{follows}bob"));
        assertEquals(Set.of("flo"), jedis.sdiff("{follows}bob", "{follows}ann"));
        assertEquals(List.of(true, false), jedis.smismember("{follows}ann", "cy", "flo"));
    }

    @Test
    void pipelinedCountersHandOutEachIdOnce() throws Exception {
        var ids = collect(THREADS, thread -> {
            try (var pipeline = jedis.pipelined()) {
                var replies = IntStream.range(0, 100).mapToObj(i -> pipeline.incr("id")).toList();
                pipeline.hincrByFloat("totals", "revenue", 0.25);
                pipeline.sync();
                return replies.stream().map(Response::get).toList();
            }
        });
        var wanted = LongStream.rangeClosed(1, 100 * THREADS).boxed().toList();
        assertEquals(wanted, ids.stream().flatMap(List::stream).sorted().toList());
        assertEquals("4", jedis.hget("totals", "revenue"));
    }

    @Test
    @NeedsBloom
    void aBloomFilterKnowsWhatItWasGiven() {
        assertEquals("OK", jedis.bfReserve("seen", 0.0001, 1000, BFReserveParams.reserveParams().expansion(4)));
        assertTrue(jedis.bfAdd("seen", "a"));
        assertEquals(List.of(false, true), jedis.bfMAdd("seen", "a", "b"));
        assertEquals(List.of(true), jedis.bfInsert("seen", BFInsertParams.insertParams().noCreate(), "c"));
        assertEquals(List.of(true, false), jedis.bfMExists("seen", "c", "d"));
        assertEquals(3, jedis.bfCard("seen"));
        assertEquals(1000L, jedis.bfInfo("seen").get("Capacity"));
        for (var chunk = jedis.bfScanDump("seen", 0); chunk.getKey() != 0;) {
            assertEquals("OK", jedis.bfLoadChunk("copy", chunk.getKey(), chunk.getValue()));
            chunk = jedis.bfScanDump("seen", chunk.getKey());
        }
        assertTrue(jedis.bfExists("copy", "b"));
    }

    @Test
    void functionsRunAtomically() throws Exception {
        assertEquals("shop", jedis.functionLoadReplace("""
                #!lua name=shop
                redis.register_function('take', function(keys)
                    return redis.call('GET', keys[1]) ~= '0' and redis.call('DECR', keys[1]) or -1
                end)
                redis.register_function{function_name = 'left', flags = {'no-writes'},
                    callback = function(keys) return redis.call('GET', keys[1]) end}"""));
        jedis.set("stock", "10");
        assertEquals(10, successes(THREADS, thread -> (Long) jedis.fcall("take", List.of("stock"), List.of()) >= 0));
        assertEquals("0", jedis.fcallReadonly("left", List.of("stock"), List.of()));
    }

    @Test
    void aFlushedScriptIsReportedAsMissing() {
        String digest = jedis.scriptLoad("return ARGV[1]", "key");
        assertEquals("hello", jedis.evalsha(digest, List.of("key"), List.of("hello")));
        jedis.scriptFlush();
        assertThrows(JedisNoScriptException.class, () -> jedis.evalsha(digest, List.of("key"), List.of("hello")));
    }

    private static double score(int points, long timeMs) {
        return points + 1 - timeMs / 1e13;
    }

    private static List<String> names(List<GeoRadiusResponse> places) {
        return places.stream().map(GeoRadiusResponse::getMemberByString).toList();
    }

    private static String[] visitors(int first, int end) {
        return IntStream.range(first, end).mapToObj(number -> "visitor" + number).toArray(String[]::new);
    }
}

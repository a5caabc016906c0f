package cinnabar.sentinel;

import static cinnabar.support.Threads.inBackground;
import static cinnabar.support.Waiting.eventually;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import cinnabar.support.Server;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.redisson.Redisson;
import org.redisson.api.BatchOptions;
import org.redisson.api.RedissonClient;
import org.redisson.client.RedisException;
import org.redisson.client.codec.StringCodec;
import org.redisson.config.Config;
import redis.clients.jedis.RedisSentinelClient;
import redis.clients.jedis.exceptions.JedisException;

class FailoverTest {
    private static final String KEY = "written";

    private final Deque<AutoCloseable> started = new ArrayDeque<>();
    @TempDir
    private Path directory;

    @Test
    void clientsCarryOnAndNoConfirmedWriteIsLost() throws Exception {
        Server old = startNode("");
        String following = "replicaof " + Server.HOST + " " + old.port();
        startNode(following);
        startNode(following);
        eventually(() -> assertEquals("2", old.info("connected_slaves")));
        var sentinels = new ArrayList<Sentinel>();
        for (int i = 0; i < 3; i++) {
            sentinels.add(own(new Sentinel(directory, old.port())));
        }
        eventually(() -> sentinels.forEach(each -> {
            assertEquals(2, each.fact("num-slaves"));
            assertEquals(2, each.fact("num-other-sentinels"));
        }));

        var addresses = sentinels.stream().map(Sentinel::address).collect(Collectors.toSet());
        var jedis = own(RedisSentinelClient.builder().masterName(Sentinel.GROUP).sentinels(addresses).build());
        var config = new Config().setCodec(StringCodec.INSTANCE);
        var servers = config.useSentinelServers().setMasterName(Sentinel.GROUP);
        addresses.forEach(address -> servers.addSentinelAddress("redis://" + address));
        RedissonClient redisson = Redisson.create(config);
        started.push(redisson::shutdown);
        var writers = List.of(
                own(new Writer("jedis", member -> addAndWait(jedis, member))),
                own(new Writer("redisson", member -> addAndWait(redisson, member))));

        writers.forEach(Writer::awaitConfirmations);
        old.kill();
        eventually(() -> sentinels.forEach(each -> assertNotEquals(old.port(), each.fact("port"))));
        // WAIT 2 is met again only once the old primary is a replica.
        old.restart();
        writers.forEach(Writer::awaitConfirmations);

        assertEquals("slave", old.info("role"));
        for (var writer : writers) {
            var confirmed = Set.copyOf(writer.confirmed);
            assertTrue(jedis.smembers(KEY).containsAll(confirmed));
        }
    }

    @AfterEach
    void stopEverything() throws Exception {
        if (!started.isEmpty()) {
            try {
                started.pop().close();
            } finally {
                stopEverything();
            }
        }
    }

    private static boolean addAndWait(RedisSentinelClient jedis, String member) {
        try (var pipeline = jedis.pipelined()) {
            var added = pipeline.sadd(KEY, member);
            var copies = pipeline.waitReplicas(KEY, 2, 500);
            pipeline.sync();
            return added.get() == 1 && copies.get() == 2;
        }
    }

    private static boolean addAndWait(RedissonClient redisson, String member) {
        var batch = redisson.createBatch(BatchOptions.defaults().sync(2, Duration.ofMillis(500)));
        batch.getSet(KEY).addAsync(member);
        return batch.execute().getSyncedSlaves() == 2;
    }

    /** Sentinel has a node save its role, which takes a config file. */
    private Server startNode(String settings) throws IOException {
        Path file = Files.writeString(Files.createTempFile(directory, "node", ".conf"), settings + "\n");
        return own(Server.start(file.toString()));
    }

    private <T extends AutoCloseable> T own(T resource) {
        started.push(resource);
        return resource;
    }

    /** Writes new members through one client until it is closed, whatever fails meanwhile. */
    private static final class Writer implements AutoCloseable {
        private final Set<String> confirmed = ConcurrentHashMap.newKeySet();
        private volatile boolean isClosed;

        Writer(String name, Predicate<String> addAndWait) {
            inBackground(() -> {
                for (int i = 0; !isClosed; i++) {
                    try {
                        if (addAndWait.test(name + i)) {
                            confirmed.add(name + i);
                        }
                    } catch (JedisException | RedisException duringFailover) {
                        Thread.sleep(50);
                    }
                }
                return null;
            });
        }

        void awaitConfirmations() {
            int goal = confirmed.size() + 100;
            eventually(() -> assertTrue(confirmed.size() >= goal));
        }

        @Override
        public void close() {
            isClosed = true;
        }
    }
}

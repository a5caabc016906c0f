package cinnabar.jedis;

import static cinnabar.support.Threads.together;
import static cinnabar.support.Waiting.PATIENCE_MS;
import static cinnabar.support.Waiting.eventually;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import cinnabar.support.Server;
import java.util.List;
import org.junit.jupiter.api.Test;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.JedisPool;
import redis.clients.jedis.JedisPoolConfig;

/** JedisPool, with a password and a database, as most applications still connect. */
@SuppressWarnings("deprecation")
class ClassicPoolTest {
    @Test
    void watchedTransactionsLoseNoUpdate() throws Exception {
        var config = new JedisPoolConfig();
        config.setTestOnBorrow(true);
        try (var server = Server.start("--user", "shop", "on", ">secret", "~*", "+@all");
                var pool = new JedisPool(config, Server.HOST, server.port(), PATIENCE_MS, "shop", "secret", 3)) {
            together(Scenario.THREADS, thread -> {
                try (var jedis = pool.getResource()) {
                    eventually(() -> assertEquals(List.of("OK", 1L), append(jedis)));
                }
            });
            try (var jedis = pool.getResource()) {
                assertEquals("x".repeat(Scenario.THREADS), jedis.get("text"));
                assertEquals(Scenario.THREADS, jedis.scard("lengths"));
            }
            assertTrue(server.info("db3").startsWith("keys=2,"));
        }
    }

    private static List<Object> append(Jedis jedis) {
        jedis.watch("text");
        String text = jedis.exists("text") ? jedis.get("text") : "";
        var transaction = jedis.multi();
        transaction.set("text", text + "x");
        transaction.sadd("lengths", "" + text.length());
        return transaction.exec();
    }
}

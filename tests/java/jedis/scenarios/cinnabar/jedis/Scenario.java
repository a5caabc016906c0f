package cinnabar.jedis;

import static cinnabar.support.Waiting.PATIENCE_MS;
import static org.junit.jupiter.api.Assertions.assertEquals;

import cinnabar.support.Server;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.params.AfterParameterizedClassInvocation;
import org.junit.jupiter.params.BeforeParameterizedClassInvocation;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;
import redis.clients.jedis.ConnectionPoolConfig;
import redis.clients.jedis.DefaultJedisClientConfig;
import redis.clients.jedis.HostAndPort;
import redis.clients.jedis.JedisCluster;
import redis.clients.jedis.RedisProtocol;
import redis.clients.jedis.UnifiedJedis;

/** Runs a subclass's tests in each mode, on an empty server. */
@ParameterizedClass
@EnumSource(Scenario.Mode.class)
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
abstract class Scenario {
    static final int THREADS = 16;

    enum Mode { POOLED_RESP2, POOLED_RESP3, CLUSTER_RESP2, CLUSTER_RESP3 }

    @Parameter
    Mode mode;
    Server server;
    UnifiedJedis jedis;

    @BeforeParameterizedClassInvocation
    @SuppressWarnings("deprecation") // JedisCluster is what applications are written against.
    void connect() {
        boolean isCluster = mode == Mode.CLUSTER_RESP2 || mode == Mode.CLUSTER_RESP3;
        boolean isResp3 = mode == Mode.POOLED_RESP3 || mode == Mode.CLUSTER_RESP3;
        server = isCluster ? Server.startCluster() : Server.start();
        var address = new HostAndPort(Server.HOST, server.port());
        var config = DefaultJedisClientConfig.builder().timeoutMillis(PATIENCE_MS).clientName("shop")
                .protocol(isResp3 ? RedisProtocol.RESP3 : RedisProtocol.RESP2).build();
        var pool = new ConnectionPoolConfig();
        pool.setMaxTotal(2 * THREADS);
        pool.setMaxIdle(2 * THREADS);
        jedis = isCluster ? new JedisCluster(Set.of(address), config, 5, pool) : Pooled.connect(address, config, pool);
    }

    @BeforeEach
    void empty() {
        assertEquals("+OK", server.call("FLUSHALL"));
    }

    @AfterParameterizedClassInvocation
    void disconnect() {
        jedis.close();
        server.close();
    }

    /** Runs a script that takes one key and returns an integer. */
    long eval(String script, String key, Object... arguments) {
        return (Long) jedis.eval(script, List.of(key), Arrays.stream(arguments).map(String::valueOf).toList());
    }
}

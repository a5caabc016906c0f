package cinnabar.redisson;

import static cinnabar.support.Waiting.PATIENCE_MS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.junit.jupiter.api.Assertions.assertEquals;

import cinnabar.support.Server;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.params.AfterParameterizedClassInvocation;
import org.junit.jupiter.params.BeforeParameterizedClassInvocation;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;
import org.redisson.Redisson;
import org.redisson.api.RedissonClient;
import org.redisson.config.Config;

/** Runs a subclass's tests in single-server and in cluster configuration, on an empty server. */
@ParameterizedClass
@EnumSource(Scenario.Mode.class)
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
abstract class Scenario {
    static final int THREADS = 16;

    enum Mode { SINGLE, CLUSTER }

    @Parameter
    Mode mode;
    Server server;
    RedissonClient redisson;
    /** Another instance of the application. */
    RedissonClient other;

    @BeforeParameterizedClassInvocation
    void start() {
        server = mode == Mode.CLUSTER ? Server.startCluster() : Server.start();
        redisson = Redisson.create(config());
        other = Redisson.create(config());
    }

    /** The defaults, but for patience with the server and a quick clean-up of expired entries. */
    Config config() {
        var config = new Config().setMinCleanUpDelay(1).setMaxCleanUpDelay(1);
        var servers = mode == Mode.CLUSTER
                ? config.useClusterServers().addNodeAddress(server.url())
                : config.useSingleServer().setAddress(server.url());
        servers.setTimeout(responseTimeoutMs()).setConnectTimeout(PATIENCE_MS);
        return config;
    }

    int responseTimeoutMs() {
        return PATIENCE_MS;
    }

    @BeforeEach
    void empty() {
        assertEquals("+OK", server.call("FLUSHALL"));
    }

    @AfterParameterizedClassInvocation
    void stop() {
        redisson.shutdown(0, 15, SECONDS);
        other.shutdown(0, 15, SECONDS);
        server.close();
    }

    RedissonClient instanceOf(int thread) {
        return thread % 2 == 0 ? redisson : other;
    }
}

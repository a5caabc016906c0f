package cinnabar.spring;

import static org.junit.jupiter.api.Assertions.assertEquals;

import cinnabar.support.Server;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.TestInstance;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.data.redis.core.StringRedisTemplate;

/** Runs a subclass's tests in a started application, on an empty server. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
abstract class Scenario {
    Server server;
    ConfigurableApplicationContext context;
    StringRedisTemplate redis;

    @BeforeAll
    void start() {
        server = Server.start();
        Stack.expectErrors(server);
        context = Shop.start(server);
        redis = context.getBean(StringRedisTemplate.class);
        assertEquals(Stack.CONNECTION_FACTORY, redis.getRequiredConnectionFactory().getClass().getSimpleName());
    }

    @BeforeEach
    void empty() {
        assertEquals("+OK", server.call("FLUSHALL"));
    }

    @AfterAll
    void stop() {
        context.close();
        server.close();
    }
}

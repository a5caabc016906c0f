package cinnabar.spring;

import static cinnabar.support.Waiting.eventually;
import static cinnabar.support.Waiting.next;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNull;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.BlockingQueue;
import org.junit.jupiter.api.Test;
import org.springframework.session.FindByIndexNameSessionRepository;
import org.springframework.session.Session;
import org.springframework.session.data.redis.RedisIndexedSessionRepository;

/** The parts of Spring that use the server without the application's naming it. */
class ServiceTest extends Scenario {
    @Test
    void theHealthIndicatorIsUp() {
        assertEquals("UP {version=8.8.0}", Stack.health(context));
    }

    @Test
    void aCachedMethodRunsOnceUntilEvicted() {
        var catalog = context.getBean(Shop.Catalog.class);
        assertEquals("product 7, lookup 1", catalog.describe(7));
        eventually(() -> assertEquals(3600, redis.getExpire("products::7"), 300));
        assertEquals("product 7, lookup 1", catalog.describe(7));
        catalog.forgetAll();
        eventually(() -> assertFalse(redis.hasKey("products::7")));
        assertEquals("product 7, lookup 2", catalog.describe(7));
    }

    @Test
    void aSessionIsIndexedUntilItExpires() throws Exception {
        live(context.getBean(RedisIndexedSessionRepository.class), context.getBean(Shop.class).sessionEvents);
    }

    private static <S extends Session> void live(FindByIndexNameSessionRepository<S> sessions,
            BlockingQueue<String> events) throws InterruptedException {
        S session = sessions.createSession();
        session.setAttribute(FindByIndexNameSessionRepository.PRINCIPAL_NAME_INDEX_NAME, "ann");
        session.setAttribute("cart", List.of("tea"));
        sessions.save(session);
        assertEquals("SessionCreatedEvent " + session.getId(), next(events));

        String id = session.changeSessionId();
        sessions.save(session);
        assertEquals(List.of("tea"), sessions.findById(id).getAttribute("cart"));
        assertEquals(Set.of(id), sessions.findByPrincipalName("ann").keySet());

        session.setMaxInactiveInterval(Duration.ofSeconds(1));
        sessions.save(session);
        assertEquals("SessionExpiredEvent " + id, next(events));
        assertNull(sessions.findById(id));
        assertEquals(Map.of(), sessions.findByPrincipalName("ann"));
    }
}

package cinnabar.spring;

import static cinnabar.support.Waiting.PATIENCE_MS;

import cinnabar.support.Server;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.atomic.AtomicInteger;
import org.springframework.boot.SpringBootConfiguration;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.cache.annotation.CacheEvict;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.cache.annotation.EnableCaching;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.event.EventListener;
import org.springframework.session.data.redis.config.annotation.web.http.EnableRedisIndexedHttpSession;
import org.springframework.session.events.AbstractSessionEvent;

/** An application that leaves everything to Spring Boot. */
@SpringBootConfiguration
@EnableAutoConfiguration
@EnableCaching
@EnableRedisIndexedHttpSession
public class Shop {
    final BlockingQueue<String> sessionEvents = new LinkedBlockingQueue<>();

    public static class Catalog {
        private final AtomicInteger lookups = new AtomicInteger();

        @Cacheable("products")
        public String describe(int id) {
            return "product " + id + ", lookup " + lookups.incrementAndGet();
        }

        @CacheEvict(cacheNames = "products", allEntries = true, beforeInvocation = true)
        public void forgetAll() { }
    }

    static ConfigurableApplicationContext start(Server server) {
        return new SpringApplicationBuilder(Shop.class).web(WebApplicationType.NONE).properties(
                "spring.data.redis.host=" + Server.HOST,
                "spring.data.redis.port=" + server.port(),
                "spring.data.redis.timeout=" + PATIENCE_MS,
                "spring.data.redis.connect-timeout=" + PATIENCE_MS,
                "spring.cache.type=redis",
                "spring.cache.redis.time-to-live=1h",
                "spring.main.banner-mode=off",
                "logging.level.root=warn").run();
    }

    @Bean
    Catalog catalog() {
        return new Catalog();
    }

    @EventListener
    void record(AbstractSessionEvent event) {
        sessionEvents.add(event.getClass().getSimpleName() + " " + event.getSessionId());
    }
}

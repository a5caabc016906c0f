package cinnabar.spring;

import cinnabar.support.Server;
import org.springframework.boot.actuate.health.Health;
import org.springframework.boot.actuate.health.HealthEndpoint;
import org.springframework.context.ApplicationContext;

/** What is particular to Spring Boot 3 on Redisson's starter. */
final class Stack {
    static final String CONNECTION_FACTORY = "RedissonConnectionFactory";

    private Stack() { }

    static void expectErrors(Server server) {
        server.audit().expect(0);
    }

    static String health(ApplicationContext context) {
        var health = (Health) context.getBean(HealthEndpoint.class).healthForPath("redis");
        return health.getStatus() + " " + health.getDetails();
    }
}

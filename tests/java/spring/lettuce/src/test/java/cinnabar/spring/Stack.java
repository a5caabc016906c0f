package cinnabar.spring;

import cinnabar.support.Server;
import org.springframework.boot.health.actuate.endpoint.HealthEndpoint;
import org.springframework.boot.health.actuate.endpoint.IndicatedHealthDescriptor;
import org.springframework.context.ApplicationContext;

/** What is particular to Spring Boot 4 on Lettuce. */
final class Stack {
    static final String CONNECTION_FACTORY = "LettuceConnectionFactory";

    private Stack() { }

    /** Each new connection asks for CLIENT MAINT_NOTIFICATIONS, which Redis 8.8 lacks too. */
    static void expectErrors(Server server) {
        server.audit().expectOnePerCallOf("hello");
    }

    static String health(ApplicationContext context) {
        var health = (IndicatedHealthDescriptor) context.getBean(HealthEndpoint.class).healthForPath("redis");
        return health.getStatus() + " " + health.getDetails();
    }
}

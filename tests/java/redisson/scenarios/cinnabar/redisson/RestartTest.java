package cinnabar.redisson;

import static cinnabar.support.Waiting.eventually;
import static cinnabar.support.Waiting.next;
import static java.util.concurrent.TimeUnit.HOURS;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;

import java.util.concurrent.LinkedBlockingQueue;
import org.junit.jupiter.api.Test;

/** The server is killed, and started again with the same settings. */
class RestartTest extends CrashScenario {
    @Test
    void clientsCarryOnWithTheirDataLocksAndSubscriptions() throws Exception {
        var heard = new LinkedBlockingQueue<String>();
        other.getTopic("news").addListener(String.class, (channel, message) -> heard.add(message));
        redisson.getBucket("greeting").set("hello");
        redisson.getLock("lock").lock(1, HOURS);

        server.restart();

        assertEquals("hello", retrying(() -> redisson.getBucket("greeting").get()));
        assertFalse(retrying(() -> other.getLock("lock").tryLock()));
        redisson.getLock("lock").unlock();
        eventually(() -> assertEquals(1, retrying(() -> redisson.getTopic("news").publish("back"))));
        assertEquals("back", next(heard));
    }
}

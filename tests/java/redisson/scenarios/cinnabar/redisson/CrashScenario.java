package cinnabar.redisson;

import static cinnabar.support.Waiting.PATIENCE_MS;

import java.util.concurrent.Callable;
import org.redisson.client.RedisException;

/** A scenario in which the server is killed. */
abstract class CrashScenario extends Scenario {
    /** Redisson 3 waits this long for an answer that died with the server. */
    @Override
    int responseTimeoutMs() {
        return 10_000;
    }

    /** Tries again while the server is away. */
    static <T> T retrying(Callable<T> request) throws Exception {
        long deadlineMs = System.currentTimeMillis() + 2 * PATIENCE_MS;
        while (true) {
            try {
                return request.call();
            } catch (RedisException e) {
                if (System.currentTimeMillis() > deadlineMs) {
                    throw e;
                }
                Thread.sleep(50);
            }
        }
    }
}

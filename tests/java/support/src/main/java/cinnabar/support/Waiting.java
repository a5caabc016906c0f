package cinnabar.support;

import static org.junit.jupiter.api.Assertions.assertNotNull;

import java.time.Duration;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.TimeUnit;
import org.awaitility.Awaitility;
import org.awaitility.core.ThrowingRunnable;

/** Waits that end as soon as they can, and that only a broken server outlasts. */
public final class Waiting {
    public static final int PATIENCE_MS = 60_000;
    public static final Duration PATIENCE = Duration.ofMillis(PATIENCE_MS);

    private Waiting() { }

    /** Polls on the caller's thread, which may own locks, until the assertions hold. */
    public static void eventually(ThrowingRunnable assertions) {
        Awaitility.await().atMost(PATIENCE).pollDelay(Duration.ZERO).pollInterval(Duration.ofMillis(20))
                .pollInSameThread().dontCatchUncaughtExceptions().untilAsserted(assertions);
    }

    public static <T> T next(BlockingQueue<T> queue) throws InterruptedException {
        T item = queue.poll(PATIENCE_MS, TimeUnit.MILLISECONDS);
        assertNotNull(item, "nothing arrived");
        return item;
    }
}

package cinnabar.redisson;

import static cinnabar.support.Threads.together;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.junit.jupiter.api.Assertions.assertEquals;

import java.util.List;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.redisson.api.RLock;
import org.redisson.api.RScript;
import org.redisson.api.RStream;
import org.redisson.api.stream.StreamCreateGroupArgs;
import org.redisson.api.stream.StreamReadGroupArgs;
import org.redisson.client.codec.StringCodec;

/** A lock, a script and a stream sell 100 items to 200 buyers. */
class FlashSaleTest extends CrashScenario {
    private static final int ITEMS = 100;
    private static final int BUYERS = 200;
    /** A buyer who never heard the answer may ask again. */
    private static final String ORDER = """
            if redis.call('SISMEMBER', KEYS[2], ARGV[1]) == 1 then return 'ordered' end
            if tonumber(redis.call('GET', KEYS[1])) == 0 then return 'sold out' end
            redis.call('DECR', KEYS[1])
            redis.call('SADD', KEYS[2], ARGV[1])
            redis.call('XADD', KEYS[3], '*', 'buyer', ARGV[1])
            return 'ordered'""";
    private static final List<Object> KEYS = List.of("{sale}stock", "{sale}buyers", "{sale}orders");

    @ParameterizedTest(name = "killed halfway: {0}")
    @ValueSource(booleans = {false, true})
    void exactlyTheStockIsSold(boolean killsHalfway) throws Exception {
        redisson.getAtomicLong("{sale}stock").set(ITEMS);
        RStream<String, String> orders = redisson.getStream("{sale}orders", StringCodec.INSTANCE);
        orders.createGroup(StreamCreateGroupArgs.name("shipping").makeStream());
        var winners = new LinkedBlockingQueue<String>();
        var inside = new AtomicInteger();
        String runId = server.info("run_id");

        together(BUYERS, buyer -> {
            RLock lock = instanceOf(buyer).getLock("{sale}lock");
            acquire(lock);
            try {
                assertEquals(1, inside.incrementAndGet());
                if (retrying(() -> order(buyer)).equals("ordered")) {
                    winners.add("buyer" + buyer);
                    if (killsHalfway && winners.size() == ITEMS / 2) {
                        server.restart();
                    }
                }
            } finally {
                inside.decrementAndGet();
                release(lock);
            }
        });

        assertEquals(killsHalfway, !runId.equals(server.info("run_id")));
        assertEquals(ITEMS, winners.size());
        assertEquals(0, redisson.getAtomicLong("{sale}stock").get());
        var shipped = orders.readGroup("shipping", "van", StreamReadGroupArgs.neverDelivered()).values();
        assertEquals(List.copyOf(winners), shipped.stream().map(order -> order.get("buyer")).toList());
    }

    private String order(int buyer) {
        return instanceOf(buyer).getScript(StringCodec.INSTANCE)
                .eval("{sale}", RScript.Mode.READ_WRITE, ORDER, RScript.ReturnType.VALUE, KEYS, "buyer" + buyer);
    }

    /** The message that the lock is free may be lost with the server, so waiters look again. */
    private static void acquire(RLock lock) throws Exception {
        boolean isHeld = false;
        while (!isHeld) {
            isHeld = retrying(() -> lock.tryLock(5, 600, SECONDS));
        }
    }

    /** An attempt whose answer was lost may have entered the lock too. */
    private static void release(RLock lock) throws Exception {
        retrying(() -> {
            while (lock.isHeldByCurrentThread()) {
                lock.unlock();
            }
            return null;
        });
    }
}

package cinnabar.redisson;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import cinnabar.support.NeedsBloom;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.redisson.api.RBloomFilterNative;

class NativeBloomTest extends Scenario {
    @Test
    @NeedsBloom
    void theServersOwnFilterKnowsWhatItWasGiven() {
        RBloomFilterNative<String> filter = redisson.getBloomFilterNative("seen");
        filter.init(0.0001, 1000);
        assertTrue(filter.add("a"));
        assertEquals(Set.of("b"), filter.add(List.of("a", "b")));
        assertEquals(Set.of("b"), filter.exists(List.of("b", "c")));
        assertFalse(filter.exists("c"));
        assertEquals(2, filter.count());
        assertEquals(1000, filter.getInfo().getCapacity());
    }
}

package cinnabar.support;

import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import org.junit.jupiter.api.condition.DisabledIfEnvironmentVariable;

/** Marks a test that uses BF.*. */
@Retention(RetentionPolicy.RUNTIME)
@DisabledIfEnvironmentVariable(named = "REDIS_SERVER", matches = ".+", disabledReason = "Redis lacks its Bloom module")
public @interface NeedsBloom { }

package cinnabar.redisson;

import org.redisson.api.GeoOrder;
import org.redisson.api.GeoUnit;
import org.redisson.api.geo.GeoSearchArgs;

/** What is particular to Redisson 3.23. */
final class Version {
    /** Its script finds out by failing an assertion. */
    static final int ERRORS_OF_A_SECOND_BLOOM_INIT = 1;
    /** RMapCache listens with SSUBSCRIBE there, while its clean-up script sends with PUBLISH. */
    static final boolean HEARS_EXPIRY_IN_A_CLUSTER = false;

    private Version() { }

    static GeoSearchArgs around(double longitude, double latitude, double meters) {
        return GeoSearchArgs.from(longitude, latitude).radius(meters, GeoUnit.METERS).order(GeoOrder.ASC);
    }
}

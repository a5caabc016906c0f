package cinnabar.redisson;

import org.redisson.api.geo.GeoOrder;
import org.redisson.api.geo.GeoSearchArgs;
import org.redisson.api.geo.GeoUnit;

/** What is particular to Redisson 4. */
final class Version {
    static final int ERRORS_OF_A_SECOND_BLOOM_INIT = 0;
    static final boolean HEARS_EXPIRY_IN_A_CLUSTER = true;

    private Version() { }

    static GeoSearchArgs around(double longitude, double latitude, double meters) {
        return GeoSearchArgs.from(longitude, latitude).radius(meters, GeoUnit.METERS).order(GeoOrder.ASC);
    }
}

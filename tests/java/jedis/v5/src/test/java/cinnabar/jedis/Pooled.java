package cinnabar.jedis;

import redis.clients.jedis.ConnectionPoolConfig;
import redis.clients.jedis.HostAndPort;
import redis.clients.jedis.JedisClientConfig;
import redis.clients.jedis.JedisPooled;
import redis.clients.jedis.UnifiedJedis;

final class Pooled {
    private Pooled() { }

    static UnifiedJedis connect(HostAndPort address, JedisClientConfig config, ConnectionPoolConfig pool) {
        return new JedisPooled(address, config, pool);
    }
}

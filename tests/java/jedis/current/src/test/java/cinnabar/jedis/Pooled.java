package cinnabar.jedis;

import redis.clients.jedis.ConnectionPoolConfig;
import redis.clients.jedis.HostAndPort;
import redis.clients.jedis.JedisClientConfig;
import redis.clients.jedis.RedisClient;
import redis.clients.jedis.UnifiedJedis;

final class Pooled {
    private Pooled() { }

    static UnifiedJedis connect(HostAndPort address, JedisClientConfig config, ConnectionPoolConfig pool) {
        return RedisClient.builder().hostAndPort(address).clientConfig(config).poolConfig(pool).build();
    }
}

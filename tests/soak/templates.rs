//! The requests of the load. All keys and members come from bounded sets, or get a deadline, so
//! the data stops growing. None of the requests may fail, whatever has expired or been evicted.
//!
//! In a word, `#` is one number for the whole template, `{N}` a new one below N, and `{value}` a
//! string of up to 2 KB. Commands are separated by `;`.

use rand::{RngExt, rngs::SmallRng};

pub const CACHE_WRITE: &str = "SET cache:{200000} {value}";

pub const WRITES: &[&str] = &[
    CACHE_WRITE,
    "MSET cache:{200000} {value} cache:{200000} {value}",
    "SET session:{1000000000} {value} PX 1{3000}",
    "SET lock:# owner NX PX 500; PEXPIRE lock:# 1{900}; DEL lock:{500}",
    "INCR counter:#; INCRBYFLOAT float:# 0.{99}; EXPIRE counter:# 5 NX",
    "SETRANGE text:# {2000} abc; COPY text:# copy:# REPLACE; UNLINK copy:{500}",
    "SETBIT bits:# {20000} 1; BITOP XOR bits:{500} bits:# bits:{500}",
    "PFADD visitors:# {5000} {5000}; PFCOUNT visitors:# visitors:{500}",
    "BF.ADD seen:# {500}",
    "HSET hash:# f{200} {1000}; HINCRBY hash:# f{200} 1; HDEL hash:# f{200}",
    "HSETEX timed:{20} PX 1{3000} FIELDS 2 f{2000} {value} f{2000} v; HPERSIST timed:{20} FIELDS 1 f{9}",
    "LPUSH list:# {value} {1000}; LTRIM list:# 0 20; LMOVE list:# list:{500} RIGHT LEFT",
    "SADD set:# {600} m{200}; SPOP set:{500}; SINTERSTORE both:{20} set:# set:{500}",
    "ZADD board:{20} {100000} m{3000} {100000} m{3000}; ZINCRBY board:{20} 1.5 m{3000}",
    "ZADD small:# {100} m{100}; ZPOPMIN small:{500}; ZUNIONSTORE sum:{20} 2 small:# small:{500}",
    "GEOADD places:{20} 13.{9999} 52.{9999} p{1000}",
    "XADD log:{20} MAXLEN ~ 200 * field {value}",
    "SORT set:# ALPHA LIMIT 0 5 STORE sorted:{20}",
    "MULTI; INCR counter:#; RPUSH list:# {value}; LPOP list:#; ZREM board:{20} m{3000}; EXEC",
    "WATCH counter:{500}; MULTI; SET flag:# 1 EX 2; EXEC",
    "SELECT 1; SET other:# {value} EX 3; SELECT 0",
    "FCALL limit 1 limiter:{5000}",
    "FCALL consume 1 jobs:{20} {value}",
    "EVAL redis.call('SET',KEYS[1],cjson.encode(ARGV)..'{2000}','PX',900) 1 json:# {value}",
];

pub const READS: &[&str] = &[
    "GET cache:{200000}; MGET cache:{200000} lock:# counter:#",
    "HGETALL hash:#; HRANDFIELD timed:{20} -3; HGET timed:{20} f{2000}",
    "LRANGE list:# 0 3; SISMEMBER set:# {600}; BITCOUNT bits:#; BF.EXISTS seen:# {500}",
    "ZREVRANGE board:{20} 0 9 WITHSCORES; ZRANK board:{20} m{3000}",
    "GEOSEARCH places:{20} FROMLONLAT 13.5 52.5 BYRADIUS 20 km ASC COUNT 5",
    "XREVRANGE log:{20} + - COUNT 3",
    "SCAN {4000000000} COUNT 10; RANDOMKEY",
];

/// What a client sends just before it hangs up.
pub const FAREWELLS: &[&str] = &[
    "PING; QUIT",
    "SUBSCRIBE gone:{1000000000}; PSUBSCRIBE gone:{1000000000}:*",
    "WATCH gone:{1000000000}; MULTI; SET gone {value}",
    "PING; BLPOP gone:{1000000000} 0",
    "PING; XREAD BLOCK 0 STREAMS gone:{1000000000} $",
    "HELLO 3; CLIENT TRACKING ON BCAST PREFIX gone:{1000000000}",
    "CLIENT SETNAME n{1000}; CLIENT TRACKING ON; GET counter:#",
];

pub const LIBRARY: &str = "#!lua name=soak
redis.register_function('limit', function(keys)
  local count = redis.call('INCR', keys[1])
  if count == 1 then redis.call('PEXPIRE', keys[1], 1000) end
  return count
end)
redis.register_function('consume', function(keys, args)
  local key = keys[1]
  if redis.call('EXISTS', key) == 0 then redis.call('XGROUP', 'CREATE', key, 'g', 0, 'MKSTREAM') end
  redis.call('XADD', key, 'DELREF', 'MAXLEN', 50, '*', 'job', args[1])
  local id = redis.call('XREADGROUP', 'GROUP', 'g', 'a', 'STREAMS', key, '>')[1][2][1][1]
  if #args[1] % 2 == 0 then return redis.call('XACK', key, 'g', id) end
  return redis.call('XAUTOCLAIM', key, 'g', 'b', 0, 0, 'COUNT', 2, 'JUSTID')
end)";

/// Appends the template's commands to `requests`, and returns how many there are.
pub fn expand(template: &str, rng: &mut SmallRng, requests: &mut Vec<u8>) -> usize {
    let template = template.replace('#', &rng.random_range(0..500).to_string());
    for command in template.split("; ") {
        let words: Vec<_> = command.split(' ').map(|word| fill_in(word, rng)).collect();
        requests.extend(crate::support::encode(&words));
    }
    template.split("; ").count()
}

fn fill_in(word: &str, rng: &mut SmallRng) -> String {
    let Some((before, rest)) = word.rsplit_once('{') else { return word.into() };
    let (inside, after) = rest.split_once('}').unwrap();
    let filling = match inside {
        "value" => rng.random::<u8>().to_string().repeat(rng.random_range(1..700)),
        bound => rng.random_range(0..bound.parse::<u64>().unwrap()).to_string(),
    };
    [before, &filling, after].concat()
}

//! A server in a temporary folder, and the commands that show whether its values are sound.

use std::{fs, io, sync::LazyLock};

use cinnabar::{
    Config,
    fuzzing::{Rig, encode_request},
};
use tempfile::TempDir;

use crate::{Bytes, value::Value, words};

pub const CONNECTION_COUNT: usize = 3;

/// The limits keep honest work short.
static CONFIG: LazyLock<Config> = LazyLock::new(|| {
    let flags = "--appendonly no --enable-debug-command yes --proto-max-bulk-len 1mb \
                 --lua-memory-limit 16mb --busy-reply-threshold 200 --maxmemory 64mb --save";
    Config::from_args(flags.split(' ')).unwrap()
});

/// For each type, commands that read all of a value and change it. `K` stands for the key.
const EXERCISES: &[(&str, &str)] = &[
    ("string", "GET K; PFCOUNT K; INCR K; BITCOUNT K; APPEND K x; SETRANGE K 3 y"),
    (
        "list",
        "LRANGE K 0 -1; LINDEX K -2; LPOS K 1 RANK -1 COUNT 0; LSET K 1 x; LINSERT K AFTER x y; \
         LPUSH K a; RPOP K 2; LREM K 0 1; LTRIM K 1 -1",
    ),
    (
        "set",
        "SMEMBERS K; SSCAN K 0; SRANDMEMBER K -3; SUNIONSTORE copy K; SINTER K copy; SADD K 7; \
         SADD K a; SREM K 1; SPOP K 2",
    ),
    (
        "zset",
        "ZRANGE K 0 -1 WITHSCORES; ZRANGE K + - BYLEX REV; ZCOUNT K 0 inf; ZRANK K a; \
         GEOSEARCH K FROMLONLAT 0 0 BYRADIUS 9000 km WITHCOORD; ZUNIONSTORE copy 2 K K; \
         ZINCRBY K 1 a; ZADD K 0 new; ZPOPMIN K; ZREMRANGEBYRANK K 1 2",
    ),
    (
        "hash",
        "HGETALL K; HRANDFIELD K -3 WITHVALUES; HSCAN K 0; HPTTL K FIELDS 2 a b; HTTL K FIELDS 1 a; \
         HINCRBY K a 1; HSET K new 1; HPEXPIRE K 5 FIELDS 1 new; HPERSIST K FIELDS 1 b; HDEL K a",
    ),
    (
        "stream",
        "XINFO STREAM K FULL COUNT 0; XINFO STREAM K; XINFO GROUPS K; XINFO CONSUMERS K g; \
         XRANGE K - +; XREVRANGE K + -; XPENDING K g; XPENDING K g IDLE 1 - + 99; \
         XREADGROUP GROUP g c STREAMS K 0; XADD K * a 1; XADD K IDMP p i * a 1; \
         XREADGROUP GROUP g c CLAIM 0 STREAMS K >; XCLAIM K g d 0 1-1 2-1; XAUTOCLAIM K g e 0 0; \
         XNACK K g FAIL IDS 1 2-1; XACK K g 1-1; XDEL K 2-1; XGROUP DELCONSUMER K g c; \
         XTRIM K MAXLEN 2 ACKED; XTRIM K MAXLEN 1; XINFO GROUPS K",
    ),
    ("MBbloom--", "BF.INFO K; BF.CARD K; BF.EXISTS K a; BF.MADD K a b c d e f; BF.SCANDUMP K 0"),
];

pub struct Server {
    pub rig: Rig,
    pub folder: TempDir,
}

impl Server {
    pub fn new() -> Self {
        Self::start(&[], &[]).unwrap()
    }

    /// Starts on these files, with these settings.
    pub fn start(files: &[(&str, &[u8])], settings: &[(&str, &str)]) -> io::Result<Self> {
        let (folder, mut config) = (TempDir::new().unwrap(), CONFIG.clone());
        for (name, contents) in files {
            let path = folder.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, contents).unwrap();
        }
        config.set("dir", folder.path().to_str().unwrap()).unwrap();
        settings.iter().for_each(|(name, value)| config.set(name, value).unwrap());
        Ok(Self { rig: Rig::start(config, CONNECTION_COUNT)?, folder })
    }

    /// Returns the replies on this connection. Those on all must be well formed.
    pub fn send(&mut self, connection: usize, requests: &[u8]) -> Vec<Value> {
        let parse = |output: &Bytes| {
            let (mut output, mut replies) = (&output[..], Vec::new());
            while !output.is_empty() {
                replies.push(Value::read(&mut output).expect("a reply should be whole"));
            }
            replies
        };
        let outputs = self.rig.send(connection, requests);
        outputs.iter().map(parse).collect::<Vec<_>>().swap_remove(connection)
    }

    pub fn call_words(&mut self, words: &[&[u8]]) -> Value {
        let mut request = Vec::new();
        encode_request(&mut request, words);
        let Ok([reply]) = <[Value; 1]>::try_from(self.send(0, &request)) else {
            panic!("{} should have one reply", request.escape_ascii())
        };
        reply
    }

    pub fn call(&mut self, line: &str) -> Value {
        self.call_on(b"K", line)
    }

    fn call_on(&mut self, key: &[u8], line: &str) -> Value {
        let words = words(line);
        let with_key = words.iter().map(|word| if word == b"K" { key } else { word });
        self.call_words(&with_key.collect::<Vec<_>>())
    }

    /// Whatever has been loaded must survive being read, changed and dumped again.
    pub fn exercise_keys(&mut self) {
        const KEY_COUNT_MAX: usize = 4;
        for key in self.call("KEYS *").items().iter().take(KEY_COUNT_MAX).map(Value::bytes) {
            let kind = self.call_on(key, "TYPE K").text();
            let Some((_, lines)) = EXERCISES.iter().find(|(name, _)| *name == kind) else {
                continue;
            };
            self.check_dump(key);
            let common = "MEMORY USAGE K; OBJECT IDLETIME K; TTL K; COPY K copy REPLACE";
            for line in common.split(';').chain(lines.split(';')) {
                self.call_on(key, line);
            }
            self.check_dump(key);
        }
        self.call("DEBUG CLOCK ADVANCE 1000000000");
    }

    fn check_dump(&mut self, key: &[u8]) {
        let payload @ Value::Blob(..) = self.call_on(key, "DUMP K") else { return };
        if payload.bytes().len() > 1 << 19 {
            return;
        }
        self.call_on(key, "PERSIST K");
        let reply = self.call_words(&[b"RESTORE", b"again", b"0", payload.bytes(), b"REPLACE"]);
        assert!(!reply.is_error() || reply.bytes().starts_with(b"OOM"), "own dump: {reply}");
        let digests = self.call_on(key, "DEBUG DIGEST-VALUE K again");
        let is_same = digests.items()[0] == digests.items()[1];
        assert!(is_same || reply.is_error() || self.rig.has_negative_zero(), "own dump differs");
    }
}

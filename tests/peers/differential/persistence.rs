use super::Family;

pub const FAMILY: Family = Family {
    templates: &[
        "SET <key> <value>",
        "HSET <key#k> {{<member> <value>}} ; HPEXPIREAT <key#k> 41000000<10000..10003> FIELDS 2 m<0..9> m<0..9>",
        "RPUSH <key> {{<value>}}",
        "SADD <key> ({{<member>}}|{{<int>}})",
        "ZADD <key> {{<float> <member>}}",
        // Payloads differ from server to server, so each restores its own.
        "!exact EVAL \"local payload = redis.call('DUMP', KEYS[1]) \
         return payload and redis.pcall('RESTORE', KEYS[2], ARGV[1], payload, unpack(ARGV, 2))\" \
         2 <key> <key#to> (0|0|<millis>|<unix-millis> ABSTTL) [REPLACE] ; ~near PTTL <key#to> ; TYPE <key#to>",
        "(RESTORE|RESTORE-ASKING) <key> (0|<millis>|-1) <payload> [REPLACE] [IDLETIME <-1..9>|FREQ <250..260>] [FREQ 1]",
        "~type DUMP <key>",
        "!exact DEBUG DIGEST-VALUE {<key>}",
        // With a key that exists, it would try to connect.
        "!exact MIGRATE 127.0.0.1 0 missing (<0..1>|x) (10|x) [COPY] [REPLACE] [AUTH p|AUTH2 u p|x] \
         [KEYS missing]",
        "~type FUNCTION DUMP",
        "FUNCTION RESTORE (<payload>|\"\\x0a\\x00<no-checksum>\") [APPEND|REPLACE|nothing]",
    ],
    vocabularies: &[
        (
            "payload",
            &[
                "\"\\x00\\x02v<0..9>\\x09\\x00<no-checksum>\"",
                "\"\\x01\\x02\\x01a\\xc0\\x0<0..9>\\x09\\x00<no-checksum>\"",
                "\"\\x02\\x02\\x01<1..3>\\x01<1..3>\\x0b\\x00<no-checksum>\"",
                "\"\\x02\\x00\\x09\\x00<no-checksum>\"",
                "\"\\x00\\x01v\\x09\\x0012345678\"",
                "\"\\x00\\x01v\\x0f\\x00<no-checksum>\"",
            ],
        ),
        ("no-checksum", &["\\x00\\x00\\x00\\x00\\x00\\x00\\x00\\x00"]),
    ],
    excused: &[
        ("bgsave", "its reply depends on whether the last one is done"),
        ("bgrewriteaof", "its reply depends on whether the last one is done"),
        ("waitaof", "only Cinnabar keeps a log here, to be replayed"),
        ("save", "it tells nothing of the file"),
        ("lastsave", "it tells when the server started"),
        ("sync", "it makes the connection a replica"),
    ],
};

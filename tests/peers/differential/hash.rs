use super::Family;

pub const FAMILY: Family = Family {
    templates: &[
        "(HSET|HSET|HMSET) <key> {<field> <value>}",
        "HSET <key> {{<field> v<0..9>}}",
        "HSET <key> {<field> <int>}",
        "HSETNX <key> <field> <value>",
        "(HGET|HEXISTS|HSTRLEN) <key> <field>",
        "(HMGET|HDEL) <key> {<field>}",
        "HLEN <key>",
        "~pairs HGETALL <key>",
        "~set (HKEYS|HVALS) <key>",
        "HINCRBY <key> <field> <int>",
        "HINCRBYFLOAT <key> <field> (<float>|1e4000|1e5000)",
        "~shape HRANDFIELD <key> [<index> [WITHVALUES]]",
        "!exact ~set HRANDFIELD <key> 1000 [WITHVALUES]",
        "!exact ~set HSCAN <key> 0 COUNT 100000 [MATCH <pattern>] [NOVALUES]",
        "~type HSCAN <key> <int> {COUNT <int>|MATCH <pattern>|NOVALUES|TYPE hash}",
        "!exact <expire> [<condition>] <fields>",
        "!exact <expire> {<condition>|<fields>|FIELDS <-1..3>|<field>}",
        "(HEXPIREAT|HPEXPIREAT) <key> (0|-1|4100000000000|70368744177663|70368744177664) [NX|XX] <fields>",
        "(HPERSIST|HGETDEL) <key> <fields>",
        "~near (HTTL|HPTTL|HEXPIRETIME|HPEXPIRETIME) <key> <fields>",
        "HGETEX <key> [<lifetime>|PERSIST] <fields>",
        "!exact HGETEX <key> {<lifetime>|PERSIST|KEEPTTL|FNX|<fields>|FIELDS} [<fields>|EX]",
        "HSETEX <key> [FNX|FXX] [<lifetime>|KEEPTTL] <pairs>",
        "!exact HSETEX <key> {<lifetime>|PERSIST|KEEPTTL|FNX|FXX|<pairs>|FIELDS} [<pairs>|EX]",
        "OBJECT ENCODING <key>",
    ],
    vocabularies: &[
        ("field", &["f<0..5>", "f<0..5>", "f<0..5>", "<member>"]),
        ("fields", &["FIELDS 1 <field>", "FIELDS 3 <field> <field> <field>"]),
        ("pairs", &["FIELDS 1 <field> <value>", "FIELDS 2 <field> <value> <field> <value>"]),
        ("condition", &["NX", "XX", "GT", "LT"]),
        // Whether one relative time is later than an equal one would depend on the clock, so
        // these never equal each other or those of `lifetime`.
        (
            "expire",
            &[
                "HEXPIRE <key> (0|<100000..999999>000)",
                "HPEXPIRE <key> (0|<100000..999999>500000)",
                "HEXPIREAT <key> <unix-seconds>",
                "HPEXPIREAT <key> <unix-millis>",
            ],
        ),
    ],
    excused: &[],
};

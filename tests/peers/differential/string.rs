use super::Family;

pub const FAMILY: Family = Family {
    templates: &[
        "SET <key> <value>",
        "SET <key> <value> [NX|XX|<condition>] [GET] [<lifetime>|KEEPTTL]",
        "SET <key> <value> {NX|XX|<condition>|GET|<lifetime>|KEEPTTL|PERSIST}",
        "(SETNX|GETSET|APPEND) <key> <value>",
        "SETEX <key> <seconds> <value>",
        "PSETEX <key> <millis> <value>",
        "(MSET|MSETNX) {<key> <value>}",
        "MSETEX (2|2|<0..3>) <key> <value> <key> <value> [NX|XX|GET] [EX <seconds>|PXAT 4100000000000|KEEPTTL] [NX]",
        "(GET|GETDEL|STRLEN|DIGEST) <key>",
        "GETEX <key> [<lifetime>|PERSIST] [PERSIST|KEEPTTL]",
        "DELEX <key> [<condition>]",
        "MGET {<key>}",
        "(GETRANGE|SUBSTR) <key> <index> <index>",
        "SETRANGE <key> (<index>|<0..20000>|536870912) <value>",
        "(INCR|DECR) <key>",
        "(INCRBY|DECRBY) <key> <int>",
        "INCRBYFLOAT <key> (<float>|0x1.8|1e4000|1e5000)",
        "~near PTTL <key>",
    ],
    vocabularies: &[(
        "condition",
        &[
            "(IFEQ|IFNE) <value>",
            "(IFEQ|IFNE) v1",
            "(IFDEQ|IFDNE) (2d06800538d394c2|2D06800538D394C2|0123456789abcdef|abc)",
        ],
    )],
    excused: &[],
};

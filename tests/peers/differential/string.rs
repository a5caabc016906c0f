use super::Family;

pub const FAMILY: Family = Family {
    templates: &[
        "SET <key> <value>",
        // Given GET and a malformed digest, Redis replies twice.
        "SET <key> <value> [NX|XX|IFEQ <value>|IFNE <value>] [GET] [<lifetime>|KEEPTTL]",
        "!exact SET <key> <value> [<condition>] GET",
        "(SET <key> v|DELEX <key>) (IFDEQ|IFDNE) abc",
        "SET <key> <value> {NX|XX|<condition>|<lifetime>|KEEPTTL|PERSIST}",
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
        "INCREX <key> [BYINT <int>] [LBOUND <int>] [UBOUND <int>] [SATURATE] [<lifetime>|PERSIST] [ENX]",
        "INCREX <key> BYFLOAT <float> [LBOUND <float>] [UBOUND <float>] [SATURATE] [<lifetime>]",
        "INCREX <key> {BYINT 2|BYFLOAT 0.5|LBOUND 0|SATURATE|PERSIST|ENX|EX <seconds>}",
        "SET <key> <letters>",
        "LCS <key> <key> [LEN|IDX] [IDX] [MINMATCHLEN <-1..4>] [WITHMATCHLEN]",
        "~near PTTL <key>",
    ],
    vocabularies: &[
        ("letters", &["'{{{(a|b|c)(a|b)}}}'"]),
        (
            "condition",
            &[
                "(IFEQ|IFNE) <value>",
                "(IFEQ|IFNE) v1",
                "(IFDEQ|IFDNE) (2d06800538d394c2|2D06800538D394C2|0123456789abcdef)",
            ],
        ),
    ],
    excused: &[],
};

use super::Family;

pub const FAMILY: Family = Family {
    templates: &[
        "(LPUSH|RPUSH) <key> {<element>}",
        "(LPUSH|RPUSH) <key> {{<element>}}",
        "(LPUSHX|RPUSHX) <key> {<element>}",
        "(LPOP|RPOP) <key> [<-1..5>]",
        "LMPOP <sources> <end> [COUNT <0..5>]",
        "!multi (BLPOP|BRPOP) {<key>} <timeout>",
        "!multi BLMPOP <timeout> <sources> <end> [COUNT <0..5>]",
        "LMOVE <key> <key> <end> <end>",
        "RPOPLPUSH <key> <key>",
        "!multi BLMOVE <key> <key> <end> <end> <timeout>",
        "!multi BRPOPLPUSH <key> <key> <timeout>",
        "LLEN <key>",
        "LINDEX <key> (<index>|<int>)",
        "LRANGE <key> (<index>|<int>) (<index>|<int>)",
        "LPOS <key> <element> [RANK (<-3..3>|<int>)] [COUNT <-1..4>] [MAXLEN <-1..20>]",
        "LINSERT <key> (BEFORE|AFTER) <element> <element>",
        // Redis takes the lowest integer for an index that exists.
        "!exact LSET <key> (<index>|<index>|<index>|x) <element>",
        "LREM <key> (<-3..3>|<int>) <element>",
        "LTRIM <key> (<0..3>|<index>) (<-3..-1>|<index>)",
    ],
    vocabularies: &[
        ("element", &["e<0..3>", "e<0..3>", "<-2..2>", "<value>", "<long><long><long><long>"]),
        ("end", &["LEFT", "RIGHT"]),
        ("sources", &["1 <key>", "2 <key> <key>", "<0..4> <key> <key> <key>"]),
        ("timeout", &["0", "1", "0.5", "<-1..1>"]),
    ],
    excused: &[],
};

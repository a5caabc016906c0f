use super::Family;

pub const FAMILY: Family = Family {
    templates: &[
        "RPUSH <key> {<number>}",
        "SADD <key> {<number>}",
        "ZADD <key> {<0..3> <number>}",
        "(RPUSH|SADD) <key> (m<0..9>|\"\"|\" 1\"|\"1 \"|0x10|1e999|1e-999|1e-320|nan|1234567890<0..9>)",
        "DEL <key>",
        "SET w<0..9> (<number>|<number>|<number>|<value>)",
        "HSET h<0..9> (f|g) <number>",
        "!exact (SORT|SORT_RO) <key> [BY (w*|h*->f|h*->|none*)] [<limit>] [{<get>}] [ASC|DESC]",
        "(SORT|SORT|SORT_RO) <key> [<limit>] [<get>] [DESC] [ALPHA] [STORE <key>]",
        "!exact SORT <key> BY (nosort|#) [<limit>] [<get>] [DESC] STORE <key>",
        // Redis leaves equal texts in any order, so here they cannot be told apart. A LIMIT
        // that cut through them would show in the `keymiss` events.
        "!exact SORT <key> BY w* ALPHA [DESC] GET w* [STORE <key>]",
    ],
    vocabularies: &[
        ("number", &["<0..9>", "<0..9>", "<0..9>", "<-99..99>", "<float>", "(-0|1.0|01)"]),
        ("limit", &["LIMIT <-1..4> <-2..4>", "LIMIT <int> <int>"]),
        ("get", &["GET #", "GET w*", "GET (h*->f|h*->g|h*|w*->f|w1|k*)"]),
    ],
    excused: &[],
};

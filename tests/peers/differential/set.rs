use super::Family;

pub const FAMILY: Family = Family {
    templates: &[
        "SADD <key> {<member>}",
        "SADD <key> {{m<0..60>}}",
        "SADD <key> {<-9..30>|<int>}",
        "SADD <key> {{<-9..30>}}",
        "(SREM|SMISMEMBER) <key> {<member>}",
        "SISMEMBER <key> <member>",
        "SMOVE <key> <key> <member>",
        "SCARD <key>",
        "~set SMEMBERS <key>",
        "~set (SINTER|SDIFF|SUNION) {<key>} [<key> <key>]",
        "(SINTERSTORE|SDIFFSTORE|SUNIONSTORE) <key> {<key>} [<key> <key>]",
        "SINTERCARD (2|2|<0..3>) <key> <key> [LIMIT <-1..5>] [LIMIT 0]",
        "~shape SRANDMEMBER <key> [<index>]",
        "!exact ~set (SRANDMEMBER|SPOP) <key> (0|100000|x|1 1)",
        "!exact ~shape SPOP <key#a> [<index>] ; !exact SCARD <key#a> ; !exact DEL <key#a>",
        "!exact ~set SSCAN <key> 0 COUNT 100000 [MATCH <pattern>]",
        "~type SSCAN <key> <int> {COUNT <int>|MATCH <pattern>|NOVALUES}",
        "OBJECT ENCODING <key>",
    ],
    vocabularies: &[],
    excused: &[],
};

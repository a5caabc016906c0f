use super::Family;

/// No channel matches two patterns, and nothing ends all subscriptions while there are several:
/// Redis would go through them in an order of its own.
pub const FAMILY: Family = Family {
    templates: &[
        "@listener (SUBSCRIBE|SSUBSCRIBE) {<channel>}",
        "@listener !exact (UNSUBSCRIBE|SUNSUBSCRIBE) {<channel>}",
        "@listener !exact (PSUBSCRIBE|PUNSUBSCRIBE) {<channels>}",
        "@listener (PING|PING <value>|ECHO <value>|PUBLISH <channel> <value>|CLIENT GETNAME)",
        "@2 !exact (UNSUBSCRIBE|PUNSUBSCRIBE|SUNSUBSCRIBE) [<channel>]",
        "(PUBLISH|SPUBLISH) <channel> <value>",
        "!multi (PUBLISH|SPUBLISH) <channel> <value>",
        "~set PUBSUB (CHANNELS|SHARDCHANNELS) [<channels>|*]",
        "PUBSUB (NUMSUB|SHARDNUMSUB) [{<channel>}]",
        "PUBSUB NUMPAT",
        "~type PUBSUB HELP",
    ],
    vocabularies: &[
        ("channel", &["(news|new|n|chat):<0..3>", "k<0..2>", "\"a\\r\\n\\x00\""]),
        ("channels", &["news:*", "new:?", "\"[n]:[0-2]\"", "*t:1", "chat:2", "a*", "\"\\\\k*\""]),
    ],
    excused: &[],
};

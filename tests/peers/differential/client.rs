use super::Family;

pub const FAMILY: Family = Family {
    templates: &[
        "CLIENT SETNAME <value> ; CLIENT GETNAME",
        "CLIENT SETINFO (LIB-NAME|lib-ver|other) <value>",
        "@2 CLIENT (NO-EVICT|NO-TOUCH) (ON|OFF)",
        "~type CLIENT (ID|INFO|HELP|LIST)",
        "!exact CLIENT LIST (TYPE (MASTER|replica|other)|ID {0|x|9999}|other)",
        "!exact CLIENT KILL (1.2.3.4:5|{ID (0|x|9999)|TYPE (MASTER|other)|USER nobody|ADDR x|LADDR x|MAXAGE (0|x|9999)})",
        "!exact CLIENT REPLY (ON|other)",
        "!exact CLIENT PAUSE (0|-1|x) [WRITE|other] [other] ; CLIENT UNPAUSE",
        "@2 ~type HELLO [(2|3|<0..4>) [SETNAME <value>|AUTH nobody x]] ; @2 CLIENT GETNAME",
        "@2 RESET ; @2 CLIENT GETNAME ; @2 CLIENT TRACKINGINFO",
        "CLIENT UNBLOCK <int> [TIMEOUT|ERROR]",
        "@2 CLIENT TRACKING ON [<options>] ; @2 ~prefix CLIENT TRACKING ON [<options>] ; @2 CLIENT CACHING (YES|NO) ; \
         @2 CLIENT TRACKINGINFO ; @2 CLIENT GETREDIR ; @2 PING ; @2 CLIENT TRACKINGINFO ; @2 !exact CLIENT TRACKING OFF",
        "@listener !exact CLIENT TRACKING ON [OPTIN|OPTOUT|BCAST|BCAST PREFIX k1] [NOLOOP] ; <use> ; <use> ; <use> ; <use> ; \
         @listener !exact CLIENT TRACKING OFF ; !exact MSET k0 a k1 b",
        "~type (SLOWLOG (LEN|HELP|GET [<int>])|LATENCY (DOCTOR|HELP|HISTOGRAM [get])|HOTKEYS HELP)",
        "(SLOWLOG RESET|LATENCY (LATEST|RESET [command]|HISTORY command|GRAPH command))",
        "HOTKEYS START METRICS (1 <metric>|2 <metric> <metric>) [{(COUNT|SAMPLE) <-1..70>|DURATION (0|<seconds>)|SLOTS 1 1}]",
        "HOTKEYS (STOP|RESET)",
        "~type HOTKEYS GET",
        "CONFIG SET latency-tracking-info-percentiles (<0..110>.<0..99>|x) ; CONFIG GET latency-tracking-info-percentiles",
    ],
    vocabularies: &[
        (
            "options",
            &[
                "{BCAST|OPTIN|OPTOUT|NOLOOP|REDIRECT (0|x)}",
                "BCAST PREFIX <prefix> [PREFIX <prefix>]",
            ],
        ),
        ("prefix", &["(a|ab|abc|b|ba|\"\")"]),
        (
            "use",
            // Redis remembers what was read even after TRACKING OFF, until the MSET that follows.
            &[
                "@listener !exact (GET k<0..1>|MGET k0 k1|EXISTS k1)",
                "@listener CLIENT CACHING (YES|NO) ; @listener !exact GET k<0..1>",
                "[@listener] (APPEND k<0..1> x|DEL k<0..1>)",
            ],
        ),
        ("metric", &["(CPU|NET|net|other)"]),
    ],
    excused: &[
        ("MONITOR", "its lines hold times and addresses"),
        ("QUIT", "it ends the connection"),
    ],
};

use super::Family;

/// Members that are equally far away may come in any order, so no two here share a point. The
/// poles and the very edges of the map, where Redis misses members, are in `tests/server/geo.rs`.
pub const FAMILY: Family = Family {
    templates: &[
        "!exact GEOADD <key> {{<point> p<0..400>}}",
        "!exact GEOADD <key> {NX|XX|CH} {<point> <place>}",
        "GEOADD other [NX|XX] [CH] {<-200..200>.<0..99> <-90..90> <place>}",
        "(GEOPOS|GEOHASH) (<key>|other) {<place>}",
        "GEODIST (<key>|other) <place> <place> [<unit>]",
        "GEOSEARCH <key> <center> <area> [<options>] [WITHCOORD] [WITHDIST] [WITHHASH]",
        "GEOSEARCH <key> {<center>|<area>} {<center>|<area>|<options>|ANY|STOREDIST}",
        "GEOSEARCHSTORE found <key> <center> <area> [<options>] [STOREDIST] ; ZRANGE found 0 -1 WITHSCORES",
        "(GEORADIUS|GEORADIUS_RO) <key> <point> <length> <unit> [<options>] [WITHDIST] [<store>]",
        "(GEORADIUSBYMEMBER|GEORADIUSBYMEMBER_RO) <key> <place> <length> <unit> [<options>] [WITHCOORD] [<store>]",
        "ZRANGE (found|other) 0 -1 WITHSCORES",
    ],
    vocabularies: &[
        ("key", &["g<0..3>"]),
        ("place", &["p<0..9>", "p<0..400>"]),
        (
            "point",
            &[
                "116.<1000000..4999999> 39.<7000000..9999999>",
                "116.<1000000..4999999> 39.<7000000..9999999>",
                "(179|-179).<1000000..9999999> <-1..1>.<0..9999999>",
                "<-179..179>.<0..9999999> <-60..60>.<0..9999999>",
            ],
        ),
        ("unit", &["m", "km", "KM", "km", "ft", "mi"]),
        ("length", &["<0..30>", "<0..400>.<0..9>"]),
        ("center", &["FROMLONLAT <point>", "FROMMEMBER <place>"]),
        ("area", &["BYRADIUS <length> <unit>", "BYBOX <length> <length> <unit>"]),
        ("options", &["(ASC|DESC)", "[ASC|DESC] COUNT <0..20> [ANY]"]),
        ("store", &["(STORE|STOREDIST) found"]),
    ],
    excused: &[],
};

use super::Family;

pub const FAMILY: Family = Family {
    templates: &[
        "PFADD <key> [{<member>}]",
        "PFADD <key> {{{<0..99999>}}} {{{<0..99999>}}}",
        "PFADD counter {{{<0..99999>}}} {{{<0..99999>}}} ; GET counter",
        "PFCOUNT {<counter>}",
        "PFMERGE <key> [{<counter>}]",
        "PFDEBUG (ENCODING|DECODE|ENCODING|DECODE|TODENSE|OTHER) <key>",
        "(GET|STRLEN) <key>",
        "DEL <key> <key>",
        // The log does not hold settings, so nothing made under another limit may stay.
        "@2 !exact CONFIG SET hll-sparse-max-bytes (10000|<0..300>|<0..300>|\"\") ; \
         !exact PFADD brief {{{<0..99999>}}} ; !exact PFADD brief {{{<0..99999>}}} ; GET brief ; \
         !exact PFMERGE brief <counter> ; GET brief ; !exact DEL brief ; \
         @2 !exact CONFIG SET hll-sparse-max-bytes 3000",
        "PFADD damaged <member> ; APPEND damaged (a|ab|1) ; (PFCOUNT|PFMERGE|PFDEBUG TODENSE) damaged ; DEL damaged",
    ],
    vocabularies: &[("counter", &["<key>", "<key>", "counter"])],
    excused: &[
        ("pfselftest", "it takes Redis a second; a unit test runs it"),
        ("bf.add", NO_BLOOM),
        ("bf.card", NO_BLOOM),
        ("bf.exists", NO_BLOOM),
        ("bf.info", NO_BLOOM),
        ("bf.insert", NO_BLOOM),
        ("bf.loadchunk", NO_BLOOM),
        ("bf.madd", NO_BLOOM),
        ("bf.mexists", NO_BLOOM),
        ("bf.reserve", NO_BLOOM),
        ("bf.scandump", NO_BLOOM),
        ("module|list", NO_BLOOM),
        ("module|load", NO_MODULES),
        ("module|loadex", NO_MODULES),
        ("module|unload", NO_MODULES),
    ],
};

const NO_BLOOM: &str = "the peer is built without RedisBloom; tests/server/bloom.rs has it";
const NO_MODULES: &str = "it is always refused; tests/server/bloom.rs has it";

use super::Family;

pub const FAMILY: Family = Family {
    templates: &[
        "SETBIT <key> <offset> (0|1|1|<-1..2>)",
        "GETBIT <key> <offset>",
        "BITCOUNT <key> [<bound> <bound> [BYTE|BIT]]",
        "BITPOS <key> (0|1|<-1..2>) [<bound> [<bound> [BYTE|BIT]]]",
        "BITOP (AND|OR|XOR|NOT|DIFF|DIFF1|andor|ONE|NAND) <key> {<key>}",
        "BITOP NOT <key> <key>",
        // Redis's range check overflows when a narrow signed field is set to the lowest integer.
        "!exact BITFIELD <key> {GET <field>|[OVERFLOW <overflow>] (SET <field> <operand>|INCRBY <field> (<operand>|<int>))}",
        "BITFIELD <key> [OVERFLOW <overflow>] (SET (i64|u63|u8) <offset>|INCRBY <field>) <int>",
        "BITFIELD_RO <key> [{GET <field>}] [OVERFLOW SAT|SET u8 0 1]",
        "SET <key> (\"\\xff\\xff\\xff\"|\"\\x00\\x00\"|\"\")",
        "(GET|OBJECT ENCODING) <key>",
    ],
    vocabularies: &[
        ("offset", &["<0..40>", "<0..40>", "<-1..300>", "<0..9000>", "(<0..9>|4294967296)"]),
        ("bound", &["<index>", "<index>", "<index>", "<int>"]),
        (
            "field",
            &["(i|u)<1..9> <offset>", "(i|u)<0..65> <offset>", "(i64|u63|U8|I8|u8) #<-1..9>"],
        ),
        ("operand", &["<-9..9>", "<-300..300>", "<-9..9>000000000000", "9223372036854775807"]),
        ("overflow", &["WRAP", "SAT", "FAIL"]),
    ],
    excused: &[],
};

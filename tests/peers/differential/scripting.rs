//! Scripts and functions, and the way by which any family's commands go through a script.

use rand::{RngExt, rngs::SmallRng};

use super::Family;

pub const FAMILY: Family = Family {
    templates: &[
        "!exact (EVAL|EVAL_RO) \"<script>\" (1|1|1|0|-1|9|x) <key> <value> <value>",
        "!exact EVAL \"return <lua>\" 1 <key> <value>",
        "!exact EVAL \"redis.setresp(3) return <lua>\" 1 <key> <value>",
        "!exact EVAL \"return {tostring(<number>), redis.call('ECHO', <number>), tonumber(ARGV[1])}\" 0 <value>",
        "!exact EVAL \"return cjson.encode(<lua>)\" 0 <value>",
        "!exact EVAL \"local json = cjson.new() json.encode_number_precision(<1..14>) return json.encode(<number>)\" 0",
        "!exact EVAL \"local json = cjson.new() json.encode_invalid_numbers(true) json.decode_invalid_numbers(<0..2> > 0) return json.encode(json.decode(ARGV[1]))\" 0 \"<json>\"",
        "!exact EVAL \"return cmsgpack.pack(cmsgpack.unpack(cmsgpack.pack(<lua>, <number>)))\" 0 <value>",
        "!exact EVAL \"return {cmsgpack.unpack_limit(ARGV[1], <0..3>, <0..2>)}\" 0 \"<packed><packed><packed><packed>\"",
        "!exact EVAL \"local f = '<field><field><field>' local s = struct.pack(f, <int>, <-9..300>, <0..9>) return {s, struct.unpack(f, s)}\" 0",
        "!exact EVAL \"return bit.<bit>(<int>, <-40..40>)\" 0",
        "!exact EVAL \"math.randomseed(<-9..999>) return {math.random(<0..99>), math.random(<-9..9>, 5), tostring(math.random())}\" 0",
        "SCRIPT LOAD \"return 1\"",
        "SCRIPT LOAD \"<script>\"",
        "(EVALSHA|EVALSHA_RO) <digest> (0|1) [<key>]",
        "SCRIPT EXISTS {<digest>}",
        "(SCRIPT|FUNCTION) FLUSH (ASYNC|SYNC|x|SYNC x|x|x)",
        "(SCRIPT KILL|FUNCTION KILL|FUNCTION STATS|SCRIPT DEBUG NO)",
        // Of two names that are taken, Redis reports either, so only one here can be.
        "FUNCTION LOAD [REPLACE] \"#!lua name=l<3..5#l>\\n<registration> <own-registration>\"",
        "FUNCTION DELETE l<3..5>",
        "~set FUNCTION LIST [LIBRARYNAME (l*|L4|x)] [WITHCODE]",
        "!exact (FCALL|FCALL_RO) (f|F)<0..5> (1|1|1|0|-1|9|x) <key> <value> <value>",
        "~type (SCRIPT|FUNCTION) HELP",
    ],
    vocabularies: &[
        ("script", &["<code>", "<code>", "#!lua\\n<code>", "#!lua flags=<flag>,<flag>\\n<code>"]),
        ("flag", &["no-writes", "allow-oom", "allow-stale", "no-cluster", "allow-oom", "other"]),
        (
            "code",
            &[
                "return {KEYS, ARGV}",
                "return redis.call('APPEND', KEYS[1], ARGV[1])",
                "return redis.pcall('INCRBY', KEYS[1], ARGV[1])",
                "return {pcall(redis.call, 'GET', KEYS[1])}",
                "redis.call('SELECT', 1) return redis.call('EXISTS', KEYS[1])",
                "return redis.error_reply(ARGV[1])",
                // Redis lets a line break in this text end the reply.
                "error('v<0..9>')",
                "return missing",
                "return return",
            ],
        ),
        (
            "registration",
            &[
                "redis.register_function('f<0..2>', function(KEYS, ARGV) <code> end)",
                "<own-registration>",
            ],
        ),
        (
            "own-registration",
            &[
                "redis.register_function{function_name='F<3..5#l>', flags={'<flag>'}, description='d', callback=function(KEYS, ARGV) <code> end}",
                "",
            ],
        ),
        (
            "digest",
            &[
                "e0e1f9fabfc9d4800c877a703b823ac0578ff8db",
                "E0E1F9FABFC9D4800C877A703B823AC0578FF8DB",
                "e0",
            ],
        ),
        ("number", &["<int>", "<int> / <1..999>", "<1..99999>e<-25..25>", "2^<-70..70>", "1/0"]),
        (
            "lua",
            &[
                "<number>",
                "<number>",
                "ARGV[1]",
                "true",
                "false",
                "nil",
                "{}",
                "{<lua>, <lua>}",
                "{ok = 'fine'}",
                "{err = 'MY fault'}",
                "{double = <number>}",
                "{big_number = '<int>'}",
                "{map = {a = <lua>}}",
                "{set = {[<1..20>] = true}}",
                "{verbatim_string = {format = 'txt', string = 'a'}}",
            ],
        ),
        (
            "json",
            &[
                "<float>",
                "<int>",
                "null",
                "true",
                "[<json>, <json>]",
                "{\\\"k\\\": <json>}",
                "\\\"a<escape><escape>\\\"",
                "<fragment><fragment>",
            ],
        ),
        (
            "escape",
            &[
                "",
                "\\\\n",
                "\\\\/",
                "\\\\u00e9",
                "\\\\ud83d",
                "\\\\ude00",
                "\\\\u0000",
                "\\\\q",
                "\\xff",
            ],
        ),
        (
            "fragment",
            &["[", "]", "{", "}", ",", ":", "-", "+", "0x1f", "1e", "0", ".", "nan", "\\\"", " "],
        ),
        (
            "packed",
            &[
                "\\x<80..99>",
                "\\xa<0..3>",
                "\\xc<0..9>",
                "\\xcc",
                "\\xcd",
                "\\xd<0..9>",
                "\\x0<0..3>",
                "\\xff",
            ],
        ),
        (
            "field",
            &[
                "b", "B", "h", "H", "i<1..8>", "I", "l", "L", "f", "d", "s", "c<0..2>", "x", ">",
                "!",
            ],
        ),
        (
            "bit",
            &[
                "tobit", "tohex", "bnot", "band", "bor", "bxor", "lshift", "rshift", "arshift",
                "rol", "ror", "bswap",
            ],
        ),
    ],
    excused: &[],
};

/// One time in eight, the words to put in front of a command so that a script calls it, and whether
/// that script uses RESP3.
pub fn draw_relay(rng: &mut SmallRng) -> Option<([Vec<u8>; 3], bool)> {
    let (protocol, function) =
        (rng.random_range(2..=3), if rng.random() { "call" } else { "pcall" });
    let script = format!("redis.setresp({protocol}) return redis.{function}(unpack(ARGV))");
    rng.random_ratio(1, 8).then(|| (["EVAL", &script, "0"].map(Vec::from), protocol == 3))
}

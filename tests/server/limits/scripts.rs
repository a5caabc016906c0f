//! Scripts that ask for too much memory, or nest too deep.

use super::Capped;

const NESTED: &str = "local t = {} for i = 1, 20000 do t = {t} end";
/// Sixty small tables, which written out would fill any memory.
const DOUBLED: &str = "local t = string.rep('x', 1000) for i = 1, 60 do t = {t, t} end";

#[test]
fn a_script_past_a_limit_fails() {
    let mut capped = Capped::start("--lua-memory-limit 16mb");
    for (setup, script, text) in [
        ("", "return string.rep('x', 2^31 - 1)", "not enough memory"),
        ("", "local s = 'x' while true do s = s .. s end", "not enough memory"),
        ("", "local t = {} for i = 1, 1e10 do t[i] = i end", "not enough memory"),
        ("", "local function f() return 1 + f() end f()", "stack overflow"),
        ("", "return unpack({}, 1, 2^31 - 1)", "too many results"),
        ("", "table.insert({1}, -2^31 + 1, 1)", "position out of bounds"),
        ("", "string.find('a', string.rep('a?', 10001))", "pattern too complex"),
        ("", "assert(loadstring(string.rep('(', 1e5)))", "too many syntax levels"),
        ("", "struct.pack('c2147483647', '')", "string too short"),
        (DOUBLED, "return t", "not enough memory"),
        (DOUBLED, "cjson.encode(t)", "not enough memory"),
        (
            "local t = {string.rep('x', 1000)}",
            "for i = 2, 9 do t[i] = t end cmsgpack.pack(t)",
            "not enough memory",
        ),
        (NESTED, "cjson.encode(t)", "excessive nesting (1001)"),
        (NESTED, "cjson.encode_max_depth(2^31 - 1) cjson.encode(t)", "excessive nesting"),
        ("", "cjson.decode(string.rep('[', 1e5))", "too many nested data structures (1001)"),
        (
            "cjson.decode_max_depth(2^31 - 1)",
            "cjson.decode(string.rep('[', 1e5))",
            "too many nested",
        ),
        ("", "cmsgpack.unpack(string.rep(string.char(0x91), 1e5))", "stack overflow"),
        ("", "cmsgpack.unpack(string.char(0xdd, 255, 255, 255, 255))", "Missing bytes"),
    ] {
        capped.expect_refusals(&[(&format!("EVAL \"{setup} {script}\" 0"), text)]);
    }
    capped.expect_unharmed();
}

#[test]
fn what_is_nested_too_deep_to_write_is_cut_off() {
    let mut capped = Capped::start("");
    capped.client.expect(&format!("EVAL '{NESTED} return #cmsgpack.pack(t)' 0"), ":17");

    capped.client.send(&format!("EVAL '{NESTED} return t' 0"));
    let mut lines = std::io::BufRead::lines(&mut capped.client.0).map(Result::unwrap);
    assert_eq!(lines.find(|line| line != "*1").unwrap(), "-ERR reached lua stack limit");
    capped.expect_unharmed();
}

#[test]
fn a_repetition_takes_as_long_as_its_result() {
    let mut capped = Capped::start("");
    let script = "for i = 1, 1000 do string.rep('', 2^31 - 1) end \
                  return {string.rep('ab', 2.9), string.rep(12, '2'), ('a'):rep(-1)}";
    capped.client.expect(&format!("EVAL \"{script}\" 0"), "*[\"abab\" \"1212\" \"\"]");
    capped.expect_unharmed();
}

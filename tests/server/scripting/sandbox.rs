//! What a script cannot do. `docs/scripting.md` says how each is prevented.

use super::eval;
use crate::support::Embedded;

/// Each script's reply must contain its text, and the server must then still have its data.
#[track_caller]
fn check(flags: &str, cases: &[(&str, &str)]) {
    let server = Embedded::start(flags);
    let mut client = server.client();
    client.expect("SET witness alive", "+OK");
    for (script, text) in cases {
        let reply = eval(&mut client, script);
        assert!(reply.contains(text), "{script}\ngave {reply:.300}");
        assert_eq!(eval(&mut client, "return redis.call('GET', 'witness')"), r#""alive""#);
    }
}

#[test]
fn nothing_reaches_files_processes_modules_or_environments() {
    let names = "io require package module debug dofile loadfile print getfenv setfenv newproxy";
    for name in names.split(' ') {
        check("", &[(&format!("return {name}"), "nonexistent global variable")]);
    }
    check("", &[("return {(next(os)), next(os, 'clock')}", r#"*["clock"]"#)]);
}

#[test]
fn bytecode_is_never_loaded() {
    let dump = "local code = string.dump(function() end)";
    let pieces = "function() local piece = code code = nil return piece end";
    check(
        "",
        &[
            ("\x1bLuaQ", "unexpected symbol"),
            (&format!("{dump} return (select(2, loadstring(code)))"), "unexpected symbol"),
            (&format!("{dump} return (select(2, load({pieces})))"), "unexpected symbol"),
        ],
    );
}

#[test]
fn shared_tables_cannot_be_changed() {
    let tables = "_G redis string table math os coroutine cjson cmsgpack struct bit _G._G \
                  getmetatable(_G) getmetatable('') getmetatable('').__index rawget(_G,'math') \
                  select(2,pairs(math)) select(2,next(getmetatable(''))) \
                  getmetatable(cjson.decode('[]'))";
    let changes = ["t.x = 1", "rawset(t, 'x', 1)", "setmetatable(t, {})", "table.insert(t, 1)"];
    let scripts = tables.split(' ').flat_map(|table| {
        changes.map(|change| {
            format!("cjson.decode_array_with_array_mt(true) local t = {table} {change}")
        })
    });
    let scripts: Vec<_> = scripts.collect();
    let cases: Vec<_> =
        scripts.iter().map(|script| (&script[..], "modify a readonly table")).collect();
    check("", &cases);
}

#[test]
fn code_that_could_leak_a_shared_table_never_gets_the_real_one() {
    let leaks = [
        "t = @",
        "t = nil or @",
        "t = ({@})[1]",
        "t = select(1, @)",
        "t = (function() return @ end)()",
        "local u = {} u[@] = 1 t = next(u)",
        "local _ = setmetatable({}, {__index = function(_, key) t = key end})[@]",
        "local _ = @ + setmetatable({}, {__add = function(left) t = left end})",
        "local _ = @ .. setmetatable({}, {__concat = function(left) t = left end})",
        "for _ in function(state) t = state end, @ do end",
    ];
    let server = Embedded::start("");
    let mut client = server.client();
    let mut as_script_and_function = |code: &str| {
        let library =
            format!("#!lua name=l\nredis.register_function('f', function(KEYS, ARGV) {code} end)");
        client.call_words(&["FUNCTION", "LOAD", "REPLACE", &library]);
        [eval(&mut client, code), client.call("FCALL f 0").to_string()]
    };
    for leak in leaks {
        let change = |name| format!("local t {} t.x = 1", leak.replace('@', name));
        for reply in as_script_and_function(&change("redis")) {
            assert!(reply.contains("modify a readonly table"), "{leak} gave {reply}");
        }
        assert_eq!(as_script_and_function(&change("ARGV")), ["$nil"; 2]);
        assert_eq!(as_script_and_function("return ARGV.x"), ["$nil"; 2], "{leak}");
    }
    client.expect("EVAL 'return #ARGV' 0 a b c", ":3");
    client.expect("EVAL 'return {#ARGV, ARGV[2]}' 0 a", "*[:1]");
    client.expect("EVAL 'return loadstring(\"return ARGV[1]\")() .. _G.ARGV[1]' 0 b", r#""bb""#);
}

#[test]
fn settings_of_libraries_end_with_the_script() {
    let garbage = "for i = 1, 100000 do local t = {} end return collectgarbage('count') < 1000";
    check(
        "",
        &[
            ("cjson.encode_number_precision(2) return cjson.encode(1.2345)", r#""1.2""#),
            ("return cjson.encode(1.2345)", r#""1.2345""#),
            ("math.randomseed(1) return math.random(1e9)", ":41630345"),
            (
                "local next = math.random() math.randomseed(1) math.random() return next ~= math.random()",
                ":1",
            ),
            (garbage, ":1"),
            ("return collectgarbage('setpause', 1e6) + collectgarbage('stop')", ":200"),
            (garbage, ":1"),
            ("setmetatable(KEYS, {__index = function() return 1 end}) return KEYS[1]", ":1"),
            ("return KEYS[1]", "$nil"),
        ],
    );
}

#[test]
fn extreme_indexes_and_widths_are_harmless() {
    check(
        "",
        &[
            ("return unpack({}, 0, 2^31 - 1)", "too many results to unpack"),
            ("return unpack({}, -2^31, 2^31 - 1)", "too many results to unpack"),
            ("return select('#', unpack({1}, 2^31 - 1, 2^31 - 1))", ":1"),
            ("local t = {1} t[-2^31] = 2 return t[-2^31] + unpack(t, -2^31, -2^31)", ":4"),
            ("return bit.tohex(255, -2^31)", r#""000000FF""#),
            ("return struct.unpack('Lc0', struct.pack('l', -2^12))", "data string too short"),
            ("return cmsgpack.unpack('\\221\\255\\255\\255\\255')", "Missing bytes"),
        ],
    );
}

#[test]
fn the_collector_does_not_run_while_compiling() {
    // A weak table shows whether it has: the eager collector would empty it during a long parse.
    let script = "local source = string.rep('do local a = \"x\" end ', 20000) .. '('
        collectgarbage('setpause', 1) collectgarbage('setstepmul', 1e6) collectgarbage()
        local weak = setmetatable({}, {__mode = 'v'})
        collectgarbage('stop') weak[1] = {} collectgarbage('restart')
        local _, message = loadstring(source, '=name\\0 that Lua copies')
        local has_survived = weak[1] ~= nil
        return {has_survived, message}";
    check("", &[(script, r#"*[:1 "name:1: unexpected symbol"#)]);
}

#[test]
fn long_sources_are_refused() {
    let endless =
        "local piece = string.rep('=', 2^20) return (select(2, load(function() return piece end)))";
    check("", &[(endless, "source is longer than")]);
}

#[test]
fn a_flush_runs_no_code_of_a_script() {
    let server = Embedded::start("");
    let mut client = server.client();
    let script = "KEYS[1] = setmetatable({}, {__gc = function() redis.call('SET', 'a', 1) end}) \
                  KEYS[2] = coroutine.wrap(function() coroutine.yield() end) KEYS[2]()";
    assert_eq!(eval(&mut client, script), "$nil");
    client.expect("SCRIPT FLUSH", "+OK");
    client.expect("EXISTS a", ":0");
}

#[test]
fn endless_recursion_is_an_error() {
    check(
        "",
        &[
            ("local function f() return 1 + f() end f()", "stack overflow"),
            ("local function f() assert(pcall(f)) end f()", "stack overflow"),
            ("local function f() string.gsub('a', 'a', f) end f()", "stack overflow"),
            ("local function f() coroutine.wrap(f)() end f()", "stack overflow"),
            ("local function f() return xpcall(f, f) end f() return 1", ":1"),
            ("return (select(2, loadstring(string.rep('(', 1e4))))", "too many syntax levels"),
            ("return string.rep('a', 3e5):find(string.rep('a?', 3e5))", "pattern too complex"),
            ("return string.rep('a', 1e4):find(string.rep('a?', 1e4))", ":1"),
        ],
    );
}

#[test]
fn deeply_nested_values_are_an_error() {
    let cycle = "local t = {} t[1] = t";
    check(
        "",
        &[
            (&format!("{cycle} cjson.encode_max_depth(1e9) cjson.encode(t)"), "excessive nesting"),
            ("cjson.decode_max_depth(1e9) cjson.decode(string.rep('[', 1e5))", "too many nested"),
            ("cmsgpack.unpack(string.rep('\\145', 1e5))", "stack overflow"),
            (&format!("{cycle} return #cmsgpack.pack(t)"), ":17"),
        ],
    );
    let server = Embedded::start("");
    let mut client = server.client();
    client.send(&format!("EVAL '{cycle} return t' 0"));
    let mut lines = std::io::BufRead::lines(&mut client.0).map(Result::unwrap);
    assert_eq!(lines.find(|line| line != "*1").unwrap(), "-ERR reached lua stack limit");
}

#[test]
fn endless_allocation_is_an_error() {
    let tree = "local t = string.rep('x', 1000) for i = 1, 15 do t = {t, t, t, t} end";
    let scripts = [
        "local s = 'x' while true do s = s .. s end",
        "local t while true do t = {t} end",
        "return string.rep('x', 2^30)",
        "local t = {} for i = 1, 1e9 do t[i] = redis.call('ECHO', i) end",
        "local t = {} for i = 1, 1e9 do t[i] = coroutine.wrap(function() end) end",
        "return cjson.decode('[' .. string.rep('[],', 1e5))",
        &format!("{tree} return t"),
        &format!("{tree} return cjson.encode(t)"),
        &format!("{tree} return cmsgpack.pack(t)"),
    ];
    check("--lua-memory-limit 2mb", &scripts.map(|script| (script, "not enough memory")));
}

#[test]
fn running_out_of_memory_while_resuming_does_not_end_the_process() {
    let script = "local many, kept = {}, {} for i = 1, 7000 do many[i] = i end
        for i = 1, 1000 do kept[i] = coroutine.create(function() coroutine.yield() end) end
        for i = 1, 1000 do assert(coroutine.resume(kept[i], unpack(many))) end";
    check("--lua-memory-limit 4mb", &[(script, "not enough memory")]);
}

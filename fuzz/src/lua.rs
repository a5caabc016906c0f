//! The libraries that scripts parse data with. A script returns an error if it finds a fault.

use std::cell::RefCell;

use crate::{Target, server::Server, words};

pub const CJSON: Target = Target {
    name: "cjson",
    run: |input| {
        evaluate(
            "local ok, value = pcall(cjson.decode, ARGV[1])
             if not ok then return end
             pcall(cmsgpack.pack, value)
             local ok, text = pcall(cjson.encode, value)
             if ok then cjson.decode(text) end
             assert(cjson.decode(cjson.encode(ARGV[1])) == ARGV[1])",
            &[input],
        );
    },
    seeds: || {
        words(r#"'{"a":[1,-2.5e3,true,false,null],"b":{}}' '"\u00e9\ud83d\ude00\n\/"' [[[]],0x1f]"#)
    },
    dictionary: || {
        words(r#"true false null nan -inf 1e999 '\u0000' '\ud800' '\udc00' '{"":' [[[["#)
    },
    mutate: |_, _| None,
};

pub const CMSGPACK: Target = Target {
    name: "cmsgpack",
    run: |input| {
        evaluate(
            "pcall(cmsgpack.unpack_one, ARGV[1], ARGV[1]:byte(-1))
             pcall(cmsgpack.unpack_limit, ARGV[1], ARGV[1]:byte(-2), ARGV[1]:byte(-1))
             local ok, value = pcall(cmsgpack.unpack, ARGV[1])
             if not ok then return end
             pcall(cjson.encode, value)
             -- A key that is nested too deeply is packed as nil.
             local ok, fault = pcall(cmsgpack.unpack, cmsgpack.pack(value))
             assert(ok or fault:find('index is nil'), fault)",
            &[input],
        );
    },
    seeds: || {
        words(r#""\x93\x01\xa1a\xc3" "\x82\xa1a\xcd\x01\x00\x02\x90" "\xca\x3f\x80\x00\x00""#)
    },
    dictionary: || {
        (0xc0..=0xdf).flat_map(|kind| [vec![kind], vec![kind, 255, 255, 255, 255]]).collect()
    },
    mutate: |_, _| None,
};

/// An input is a format, a position or number, and data, with commas between.
pub const STRUCT: Target = Target {
    name: "struct",
    run: |input| {
        evaluate(
            "local format, number, data = ARGV[1], tonumber(ARGV[2] or ''), ARGV[3]
             pcall(struct.size, format)
             pcall(struct.pack, format, number, data, number, number)
             local values = {pcall(struct.unpack, format, data, number)}
             if values[1] then pcall(struct.pack, format, unpack(values, 2, math.min(#values, 99))) end",
            &input.splitn(3, |byte| *byte == b',').collect::<Vec<_>>(),
        );
    },
    seeds: || {
        words(r#">hI3d,1,0123456789abcdef "<!4bxi8s,2,0123456789abcdef\x00" "Bc0f,,\x02abcdef""#)
    },
    dictionary: || words("c0 i32 I9 !8 !0 c2147483647 2147483648 9223372036854775807 -1 1e300 nan"),
    mutate: |_, _| None,
};

fn evaluate(script: &str, arguments: &[&[u8]]) {
    thread_local! {
        static SERVER: RefCell<Server> =
            Server::start(&[], &[("busy-reply-threshold", "0")]).unwrap().into();
    }
    let request = [&[b"EVAL", script.as_bytes(), b"0"], arguments].concat();
    let reply = SERVER.with_borrow_mut(|server| server.call_words(&request));
    assert!(!reply.is_error(), "{reply}");
}

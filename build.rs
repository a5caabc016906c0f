//! Builds Lua 5.1 with one change: a string's hash covers all of its bytes, as in Redis.
//!
//! Stock Lua hashes at most 31 bytes of a string. Long values that are much alike then collide, and a
//! script that reads many takes quadratic time. The hash also decides the order of `pairs`.

use std::{env, fs, io};

/// For Lua's `LUA_USER_H` hook. `lstring.c` declares the distance between hashed bytes as `step`, and
/// then uses it twice. Here the declaration gets another name, and both uses become 1.
const HEADER: &str = "
#ifdef lstring_c
#define JOINED(name, number) name##number
#define NUMBERED(name, number) JOINED(name, number)
#define step NUMBERED(step_, __COUNTER__)
#define step_1 1
#define step_2 1
#endif
";

fn main() -> io::Result<()> {
    // Flags are split at spaces, so they must not hold a path.
    env::set_current_dir(env::var_os("OUT_DIR").expect("Cargo sets it"))?;
    fs::write("whole_strings.h", HEADER)?;
    let flags = env::var("CFLAGS").unwrap_or_default() + " -I. -DLUA_USER_H=<whole_strings.h>";
    // SAFETY: this program has no other thread.
    #[allow(unsafe_code)]
    unsafe {
        env::set_var("CFLAGS", flags);
    }
    let lua = lua_src::Build::new().opt_level("3").build(lua_src::Lua51);

    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-link-search=native={}", lua.lib_dir().display());
    // Whole, because mlua comes after this crate on the linker's command line.
    println!("cargo::rustc-link-lib=static:+whole-archive={}", lua.libs()[0]);
    Ok(())
}

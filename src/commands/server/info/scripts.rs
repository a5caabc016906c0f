//! The lines of INFO about scripts and functions.

use super::Lines;
use crate::{
    engine::Engine,
    scripting::{Kind, Scripting},
};

pub fn memory(engine: &Engine, lines: &mut Lines) {
    let scripting = Scripting::of(engine);
    let [scripts, functions] = [Kind::Script, Kind::Function].map(|kind| scripting.usage(kind));
    lines.add_size("used_memory_lua", scripts.lua_size);
    lines.add("used_memory_vm_eval", scripts.lua_size);
    lines.add("used_memory_scripts_eval", scripts.own_size);
    lines.add("number_of_cached_scripts", scripts.count);
    lines.add("number_of_functions", functions.count);
    lines.add("number_of_libraries", scripting.library_count());
    lines.add("used_memory_vm_functions", functions.lua_size);
    lines.add_size("used_memory_vm_total", scripts.lua_size + functions.lua_size);
    lines.add("used_memory_functions", functions.own_size);
    lines.add_size("used_memory_scripts", scripts.own_size + functions.own_size);
}

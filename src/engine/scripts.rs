//! What the engine, and the layers beside scripting, need from it.

use std::{any::Any, rc::Rc};

use super::{
    Engine,
    command::{Command, RunsScript},
};
use crate::{config::Config, resp::Result};

/// What becomes of the function libraries that are already there when others are loaded.
#[derive(Clone, Copy, PartialEq)]
pub enum LoadPolicy {
    /// They stay, and a clash of names is an error.
    Append,
    /// They stay, but for those that have the name of a new one.
    Replace,
    /// They go.
    Flush,
}

/// The scripts and the function libraries. Other clients' commands reach them while a script is
/// busy, so they are shared.
pub trait Scripts: Any {
    fn configure(&self, config: &Config);

    /// The flags of a command that runs a script, changed by those that the script declares.
    fn request_flags(&self, command: &Command, words: &[&[u8]]) -> u32;

    /// The source code of every function library, with its `#!` line.
    fn library_sources(&self) -> Vec<Rc<[u8]>>;

    /// Loads all of these libraries, or on `Err` changes nothing.
    fn load_libraries(&self, sources: &[&[u8]], policy: LoadPolicy) -> Result;

    fn flush_libraries(&self);

    /// Of the source code that is kept. Lua's own memory has a limit of its own, so that a
    /// script's garbage never evicts a key.
    fn heap_size(&self) -> usize;
}

impl Engine {
    /// The flags by which to pause or refuse a request whose arity is right.
    #[inline]
    pub fn request_flags(&self, command: &Command, words: &[&[u8]]) -> u32 {
        if command.has(RunsScript) {
            self.scripts.request_flags(command, words)
        } else {
            command.flags
        }
    }
}

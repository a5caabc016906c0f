//! The function libraries, and their functions by name.

use std::{
    collections::{BTreeMap, HashSet},
    time::Duration,
};

use hashbrown::HashMap;
use smallvec::SmallVec;

use super::{
    flags::{self, Flags},
    footprint::Footprint,
    library,
    lua::{Lua, Reference, Stack},
    run::{Kind, Loading, Run, Task},
    to_reply::{describe_error, error_text},
};
use crate::resp::{Error, Result};

type Name = Box<[u8]>;

pub struct Function {
    pub name: Name,
    pub description: Option<Box<[u8]>>,
    pub flags: Flags,
    pub(super) callback: Reference,
    pub(super) footprint: Footprint,
}

/// A function's name is matched in any letter case, so they are keyed in lower case.
pub type Functions = BTreeMap<Name, Function>;

pub struct Library {
    pub name: Name,
    pub source: Box<[u8]>,
    function_keys: Vec<Name>,
}

/// A library that has run, but whose functions cannot be called yet.
struct Candidate {
    name: Name,
    source: Box<[u8]>,
    functions: Functions,
}

#[derive(Clone, Copy)]
pub struct LoadOptions {
    pub may_replace: bool,
    pub time_limit: Duration,
    pub memory_limit: usize,
}

pub struct Registry {
    pub(super) lua: Lua,
    libraries: BTreeMap<Name, Library>,
    functions: HashMap<Name, Function>,
    sources_size: usize,
}

impl Registry {
    pub(super) fn new() -> Self {
        let lua = library::sandbox(Kind::Function);
        Self { lua, libraries: BTreeMap::new(), functions: HashMap::new(), sources_size: 0 }
    }

    pub fn libraries(&self) -> impl ExactSizeIterator<Item = &Library> {
        self.libraries.values()
    }

    pub fn functions_of(&self, library: &Library) -> impl ExactSizeIterator<Item = &Function> {
        library.function_keys.iter().map(|key| &self.functions[key])
    }

    pub fn function_count(&self) -> usize {
        self.functions.len()
    }

    pub(super) fn has_library(&self, name: &[u8]) -> bool {
        self.libraries.contains_key(name)
    }

    #[inline]
    pub(super) fn function(&self, name: &[u8]) -> Option<&Function> {
        self.functions.get(name).or_else(|| {
            let key: SmallVec<[u8; 64]> = name.iter().map(u8::to_ascii_lowercase).collect();
            self.functions.get(&key[..])
        })
    }

    /// Beside Lua's own.
    pub(super) fn heap_size(&self) -> usize {
        self.sources_size
            + self.libraries.len() * size_of::<Library>()
            + self.functions.allocation_size()
    }

    /// Adds all of the libraries or none.
    pub(super) fn load(&mut self, sources: &[&[u8]], options: LoadOptions) -> Result {
        let mut candidates = Vec::new();
        let outcome = sources
            .iter()
            .try_for_each(|source| self.run_library(source, options, &mut candidates))
            .and_then(|()| self.check_names(&candidates, options.may_replace));
        if outcome.is_err() {
            self.release(
                candidates.into_iter().flat_map(|library| library.functions.into_values()),
            );
            return outcome;
        }
        candidates.iter().for_each(|library| _ = self.remove(&library.name));
        for Candidate { name, source, functions } in candidates {
            let function_keys = functions.keys().cloned().collect();
            self.sources_size += source.len();
            self.functions.extend(functions);
            self.libraries.insert(name.clone(), Library { name, source, function_keys });
        }
        Ok(())
    }

    /// Returns whether there was such a library.
    pub(super) fn remove(&mut self, name: &[u8]) -> bool {
        let Some(library) = self.libraries.remove(name) else { return false };
        self.sources_size -= library.source.len();
        let keys = library.function_keys.iter();
        let functions: Vec<_> = keys.filter_map(|key| self.functions.remove(key)).collect();
        self.release(functions);
        true
    }

    fn release(&self, functions: impl IntoIterator<Item = Function>) {
        self.lua.enter(usize::MAX, |stack| {
            functions.into_iter().for_each(|function| stack.release(function.callback))
        });
    }

    /// Adds to `candidates` whatever the library registered, even if it failed afterwards.
    fn run_library(
        &self,
        source: &[u8],
        options: LoadOptions,
        candidates: &mut Vec<Candidate>,
    ) -> Result {
        let (name, code) = flags::parse_library(source)?;
        let mut functions = Functions::new();
        let mut run = Run::new(Task::Load(Loading::new(&mut functions, options.time_limit)));
        let outcome = self.lua.enter(options.memory_limit, |stack| run_code(stack, &mut run, code));
        for function in functions.values_mut() {
            function.footprint = self.lua.enter(usize::MAX, |stack| {
                let callback = stack.push_kept(function.callback);
                Footprint::fit_callback(stack, callback)
            });
        }
        let is_empty = functions.is_empty();
        candidates.push(Candidate { name, source: source.into(), functions });
        outcome?;
        if is_empty { Err(Error::new("ERR No functions registered")) } else { Ok(()) }
    }

    fn check_names(&self, candidates: &[Candidate], may_replace: bool) -> Result {
        let clash = |what: &[u8], name| Err(Error::joined(&[what, name, b" already exists"]));
        let (mut names, mut freed_keys, mut keys) =
            (HashSet::new(), HashSet::new(), HashSet::new());
        for Candidate { name, .. } in candidates {
            let replaced = self.libraries.get(name);
            if !names.insert(name) || (replaced.is_some() && !may_replace) {
                return clash(b"ERR Library ", name);
            }
            freed_keys.extend(replaced.into_iter().flat_map(|library| &library.function_keys));
        }
        for (key, function) in candidates.iter().flat_map(|library| &library.functions) {
            if !keys.insert(key) || (self.functions.contains_key(key) && !freed_keys.contains(key))
            {
                return clash(b"ERR Function ", &function.name);
            }
        }
        Ok(())
    }
}

fn run_code(stack: &mut Stack, run: &mut Run, code: &[u8]) -> Result {
    if stack.compile(code, b"@user_function").is_err() {
        return Err(Error::joined(&[b"ERR Error compiling function: ", &error_text(stack.last())]));
    }
    stack.step_collector();
    library::with_load_globals(stack, |stack| {
        stack.push_copy(1);
        stack.call(run, stack.top()).map_err(|()| {
            Error::joined(&[b"ERR Error registering functions: ", &describe_error(stack).text])
        })
    })
}

//! Lua scripts and function libraries.
//!
//! Scripts share one Lua state and functions another. Each is made at its first use, and ends with
//! a flush.

mod busy;
mod cache;
mod flags;
mod footprint;
mod from_reply;
mod invocation;
mod library;
mod lua;
mod number;
mod registry;
mod run;
mod to_reply;

use std::{
    any::Any,
    cell::{Cell, Ref, RefCell},
    rc::Rc,
    time::Duration,
};

use busy::Busy;
use cache::{Cache, Digest, Script};
pub use invocation::Request;
use invocation::{Program, Runner};
pub use registry::Function;
use registry::{LoadOptions, Registry};
pub use run::Kind;

use crate::{
    config::Config,
    engine::{Context, Engine, LoadPolicy, Scripts, command::Command},
    resp::{Error, Reply, Result},
};

pub const NO_SCRIPT: Error = Error::new("NOSCRIPT No matching script. Please use EVAL.");

const LOAD_TIME_LIMIT: Duration = Duration::from_millis(500);
/// A library that was accepted once must not be refused because the machine is slow today.
const RELOAD_TIME_LIMIT: Duration = Duration::from_secs(10);

#[derive(Default)]
pub struct Scripting {
    cache: RefCell<Option<Cache>>,
    registry: RefCell<Option<Registry>>,
    runner: Runner,
    memory_limit: Cell<usize>,
}

/// How many scripts or functions there are, and the memory that they take.
#[derive(Default)]
pub struct Usage {
    pub count: usize,
    pub lua_size: usize,
    /// Of sources and indexes.
    pub own_size: usize,
}

impl Scripting {
    #[inline]
    pub fn of(engine: &Engine) -> Rc<Self> {
        let scripts: Rc<dyn Any> = engine.scripts.clone();
        scripts.downcast().expect("the server gives the engine this implementation")
    }

    pub fn eval(
        &self,
        ctx: &mut Context,
        body: &[u8],
        request: &Request,
        reply: &mut Reply,
    ) -> Result {
        if let Some(cache) = &*self.cache.borrow()
            && let Some(script) = cache.by_body(body)
        {
            return self.run_script(ctx, cache, script, request, reply);
        }
        ctx.engine.stats.evicted_scripts +=
            self.with_cache(|cache| cache.admit(body, self.memory_limit.get()))?;
        self.eval(ctx, body, request, reply)
    }

    pub fn eval_by_digest(
        &self,
        ctx: &mut Context,
        digest: &[u8],
        request: &Request,
        reply: &mut Reply,
    ) -> Result {
        let cache = self.cache.borrow();
        let cache = cache.as_ref().ok_or(NO_SCRIPT)?;
        self.run_script(ctx, cache, cache.by_digest(digest).ok_or(NO_SCRIPT)?, request, reply)
    }

    /// A missing function is reported before an error in the request.
    pub fn call_function(
        &self,
        ctx: &mut Context,
        name: &[u8],
        request: Result<Request>,
        reply: &mut Reply,
    ) -> Result {
        const NOT_FOUND: Error = Error::new("ERR Function not found");
        let registry = self.registry().ok_or(NOT_FOUND)?;
        let function = registry.function(name).ok_or(NOT_FOUND)?;
        let program = Program {
            kind: Kind::Function,
            name: &function.name,
            flags: Some(function.flags),
            lua: &registry.lua,
            function: function.callback,
            footprint: function.footprint,
        };
        self.runner.run(ctx, &program, &request?, reply)
    }

    pub fn load_script(&self, body: &[u8]) -> Result<Digest> {
        self.with_cache(|cache| cache.load(body, self.memory_limit.get()))
    }

    pub fn has_script(&self, digest: &[u8]) -> bool {
        self.cache.borrow().as_ref().is_some_and(|cache| cache.by_digest(digest).is_some())
    }

    /// Returns the library's name.
    pub fn load_library(
        &self,
        ctx: &Context,
        source: &[u8],
        may_replace: bool,
    ) -> Result<Box<[u8]>> {
        let (name, _) = flags::parse_library(source)?;
        let mut registry = self.registry.borrow_mut();
        let registry = registry.get_or_insert_with(Registry::new);
        if !may_replace && registry.has_library(&name) {
            return Err(Error::joined(&[b"ERR Library '", &name, b"' already exists"]));
        }
        let time_limit = if ctx.is_replaying() { RELOAD_TIME_LIMIT } else { LOAD_TIME_LIMIT };
        registry.load(&[source], self.load_options(may_replace, time_limit))?;
        Ok(name)
    }

    /// Returns whether there was such a library.
    pub fn delete_library(&self, name: &[u8]) -> bool {
        self.registry.borrow_mut().as_mut().is_some_and(|registry| registry.remove(name))
    }

    #[inline]
    pub fn registry(&self) -> Option<Ref<'_, Registry>> {
        Ref::filter_map(self.registry.borrow(), Option::as_ref).ok()
    }

    pub fn library_count(&self) -> usize {
        self.registry().map_or(0, |registry| registry.libraries().len())
    }

    /// Forgets all scripts or all functions. If they are many, another thread frees them.
    pub fn flush(&self, engine: &mut Engine, kind: Kind) {
        let usage = self.usage(kind);
        let garbage: Box<dyn Send> = match kind {
            Kind::Script => Box::new(self.cache.take()),
            Kind::Function => Box::new(self.registry.take()),
        };
        // The Lua state is an object too.
        engine.keyspace.dispose(usage.lua_size + usage.own_size, usage.count + 1, garbage);
    }

    pub fn usage(&self, kind: Kind) -> Usage {
        let usage = match kind {
            Kind::Script => self.cache.borrow().as_ref().map(|cache| Usage {
                count: cache.len(),
                lua_size: cache.lua.heap_size(),
                own_size: cache.heap_size(),
            }),
            Kind::Function => self.registry().map(|registry| Usage {
                count: registry.function_count(),
                lua_size: registry.lua.heap_size(),
                own_size: registry.heap_size(),
            }),
        };
        usage.unwrap_or_default()
    }

    /// The script that has let the caller in.
    pub fn busy(&self, engine: &Engine) -> Option<Ref<'_, Busy>> {
        engine.busy.as_ref()?;
        Ref::filter_map(self.runner.busy.borrow(), Option::as_ref).ok()
    }

    pub fn kill(&self, engine: &Engine, kind: Kind) -> Result {
        match &mut *self.runner.busy.borrow_mut() {
            Some(busy) if engine.busy.is_some() => busy.kill(kind),
            _ => Err(Error::new("NOTBUSY No scripts in execution right now.")),
        }
    }

    #[inline]
    fn run_script(
        &self,
        ctx: &mut Context,
        cache: &Cache,
        script: &Script,
        request: &Request,
        reply: &mut Reply,
    ) -> Result {
        cache.note_use(script);
        let program = Program {
            kind: Kind::Script,
            name: &script.digest,
            flags: script.flags,
            lua: &cache.lua,
            function: script.function,
            footprint: script.footprint,
        };
        self.runner.run(ctx, &program, request, reply)
    }

    fn with_cache<T>(&self, change: impl FnOnce(&mut Cache) -> T) -> T {
        change(self.cache.borrow_mut().get_or_insert_with(Cache::new))
    }

    fn load_options(&self, may_replace: bool, time_limit: Duration) -> LoadOptions {
        LoadOptions { may_replace, time_limit, memory_limit: self.memory_limit.get() }
    }
}

impl Scripts for Scripting {
    fn configure(&self, config: &Config) {
        self.memory_limit.set(config.lua_memory_limit);
    }

    fn request_flags(&self, command: &Command, words: &[&[u8]]) -> u32 {
        let declared = match command.name.trim_end_matches("_ro") {
            "eval" => flags::parse_script(words[1]).ok().and_then(|(flags, _)| flags),
            "evalsha" => {
                self.cache.borrow().as_ref().and_then(|all| all.by_digest(words[1])?.flags)
            }
            _ => self.registry().and_then(|registry| Some(registry.function(words[1])?.flags)),
        };
        declared.map_or(command.flags, |flags| flags.applied_to(command))
    }

    fn library_sources(&self) -> Vec<Rc<[u8]>> {
        let Some(registry) = self.registry() else { return Vec::new() };
        registry.libraries().map(|library| Rc::from(&*library.source)).collect()
    }

    fn load_libraries(&self, sources: &[&[u8]], policy: LoadPolicy) -> Result {
        let options = self.load_options(policy == LoadPolicy::Replace, RELOAD_TIME_LIMIT);
        let mut fresh = None;
        let mut current = self.registry.borrow_mut();
        if !sources.is_empty() {
            let target = if policy == LoadPolicy::Flush { &mut fresh } else { &mut *current };
            target.get_or_insert_with(Registry::new).load(sources, options)?;
        }
        if policy == LoadPolicy::Flush {
            *current = fresh;
        }
        Ok(())
    }

    fn heap_size(&self) -> usize {
        self.usage(Kind::Script).own_size + self.usage(Kind::Function).own_size
    }

    fn flush_libraries(&self) {
        self.registry.take();
    }
}

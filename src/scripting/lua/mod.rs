//! A safe interface to Lua's stack API. All of scripting's `unsafe` is in this folder.
//!
//! Lua raises an error with `longjmp`, which must never cross a Rust frame that owns something.
//! Three rules see to that:
//!
//! - [`Stack`] offers raw operations only, and calls Lua code only in protected mode.
//! - The allocator refuses memory only while Lua's own code runs. Rust code may go past the limit,
//!   and is told so by a `Result`.
//! - A function written in Rust returns its error, and the frame that Lua called raises it.

#![allow(unsafe_code)]

mod arguments;
mod heap;
mod native;
mod stack;
mod tables;

use std::{
    any::Any,
    cell::Cell,
    ffi::c_void,
    panic::resume_unwind,
    ptr::{self, NonNull},
};

use heap::Heap;
use mlua::ffi;
pub use native::{Native, Outcome, Raise, Returns, native};
pub use stack::{Slot, Stack, Value};
pub use tables::{Fixed, Reference};

/// A longer text could overflow the lexer's counters.
pub const SOURCE_LEN_MAX: usize = 64 << 20;

/// Texts that Lua creates where it cannot survive a refusal of memory, so they must exist already.
const EMERGENCY_TEXTS: [&str; 2] = ["C stack overflow", "error in error handling"];

/// Where an error was raised.
pub struct Place {
    pub source: Vec<u8>,
    pub line: i32,
}

/// What all of a state's callbacks can reach: Lua keeps it as the allocator's argument.
#[derive(Default)]
struct Shared {
    heap: Heap,
    /// The `Run` that was lent to the innermost [`Stack::call`].
    run: Cell<*mut c_void>,
    error_place: Cell<Option<Place>>,
    /// A panic waits here while Lua's frames are unwound by an error.
    panic: Cell<Option<Box<dyn Any + Send>>>,
    is_entered: Cell<bool>,
    /// The hook fires at every instruction, to end the script.
    is_halting: Cell<bool>,
}

/// A Lua 5.1 state.
pub struct Lua {
    state: *mut ffi::lua_State,
    shared: NonNull<Shared>,
}

// SAFETY: the state and `Shared` belong to this value alone, and refer to nothing of a thread's.
unsafe impl Send for Lua {}

impl Lua {
    /// With those of the standard libraries that reach nothing outside, and with `os`.
    pub fn new() -> Self {
        let shared = NonNull::from(Box::leak(Box::<Shared>::default()));
        // SAFETY: `shared` outlives the state, and the allocator refuses nothing yet, so none of
        // these calls can fail.
        let state = unsafe {
            let state = ffi::lua_newstate(heap::reallocate, shared.as_ptr().cast());
            for open in [
                ffi::luaopen_base,
                ffi::luaopen_table,
                ffi::luaopen_string,
                ffi::luaopen_math,
                ffi::luaopen_os,
            ] {
                ffi::lua_pushcfunction(state, open);
                ffi::lua_call(state, 0, 0);
            }
            native::set_hook(state, native::POLL_INTERVAL);
            state
        };
        let lua = Self { state, shared };
        lua.enter(usize::MAX, |stack| {
            stack.create_fixed_values();
            stack.push_function(native::NOTE_ERROR_PLACE, 0);
            stack.set_fixed(Fixed::ErrorHandler);
            for text in EMERGENCY_TEXTS {
                stack.push_string(text);
                stack.keep();
            }
        });
        lua
    }

    pub fn heap_size(&self) -> usize {
        self.shared().heap.size.get()
    }

    /// Lends out the main thread's stack, which starts empty.
    #[inline]
    pub fn enter<T>(&self, heap_size_max: usize, work: impl FnOnce(&mut Stack) -> T) -> T {
        let shared = self.shared();
        assert!(!shared.is_entered.replace(true), "a script cannot start another");
        let _visit = Visit(self);
        shared.heap.size_max.set(heap_size_max);
        // SAFETY: nobody else has the stack, and the last visit left it empty.
        let outcome = work(&mut unsafe { Stack::new(self.state, shared, 0) });
        if let Some(panic) = shared.panic.take() {
            resume_unwind(panic);
        }
        outcome
    }

    fn shared(&self) -> &Shared {
        // SAFETY: it lives until `drop`, and is only ever shared.
        unsafe { self.shared.as_ref() }
    }
}

/// Leaves the state ready for the next visit, even after a panic.
struct Visit<'a>(&'a Lua);

impl Drop for Visit<'_> {
    #[inline]
    fn drop(&mut self) {
        let shared = self.0.shared();
        // SAFETY: no Lua code is running, and nothing borrows from the stack any more.
        unsafe {
            ffi::lua_settop(self.0.state, 0);
            if shared.is_halting.take() {
                native::set_hook(self.0.state, native::POLL_INTERVAL);
            }
        }
        shared.is_entered.set(false);
    }
}

impl Drop for Lua {
    fn drop(&mut self) {
        // SAFETY: scripts cannot make finalizers, so closing runs no code, and it is the last use
        // of `shared`, which came from a box.
        unsafe {
            ffi::lua_close(self.state);
            drop(Box::from_raw(self.shared.as_ptr()));
        }
    }
}

impl Stack<'_> {
    /// Pushes the function that `source` compiles to, or else the error's message.
    pub fn compile(&mut self, source: &[u8], name: &[u8]) -> Result<(), ()> {
        unsafe extern "C-unwind" fn read(
            _: *mut ffi::lua_State,
            pieces: *mut c_void,
            len: *mut usize,
        ) -> *const std::ffi::c_char {
            // SAFETY: `pieces` is the iterator below, and Lua gives a place for the length.
            unsafe {
                let piece = (*pieces.cast::<std::array::IntoIter<&[u8], 2>>()).next();
                *len = piece.map_or(0, <[u8]>::len);
                piece.map_or(ptr::null(), |piece| piece.as_ptr().cast())
            }
        }
        if source.len() > SOURCE_LEN_MAX {
            self.push_string(format!("source is longer than {SOURCE_LEN_MAX} bytes"));
            return Err(());
        }
        // Lua tells bytecode by its first byte, so after a space everything is text.
        let mut pieces = [b" ", source].into_iter();
        let name = [name, b"\0"].concat();
        let state = self.grow();
        // SAFETY: `lua_load` is protected, and pushes one value, for which there is room. The
        // collector is stopped because the parser does not show it the chunk's name.
        let status = unsafe {
            ffi::lua_gc(state, ffi::LUA_GCSTOP, 0);
            self.shared.heap.may_refuse.set(true);
            let status = ffi::lua_load(state, read, (&raw mut pieces).cast(), name.as_ptr().cast());
            self.shared.heap.may_refuse.set(false);
            ffi::lua_gc(state, ffi::LUA_GCRESTART, 0);
            status
        };
        self.check_status(status)
    }

    /// The bytecode of a function, which is empty unless that is written in Lua.
    pub fn dump(&mut self, function: Slot) -> Vec<u8> {
        unsafe extern "C-unwind" fn write(
            _: *mut ffi::lua_State,
            piece: *const c_void,
            len: usize,
            bytecode: *mut c_void,
        ) -> i32 {
            if len > 0 {
                // SAFETY: `bytecode` is the vector below, and Lua gives so many bytes.
                unsafe {
                    let piece = std::slice::from_raw_parts(piece.cast(), len);
                    (*bytecode.cast::<Vec<u8>>()).extend_from_slice(piece);
                }
            }
            0
        }
        let mut bytecode = Vec::new();
        self.push_copy(function);
        // SAFETY: there is a value to dump, and dumping raises no error.
        unsafe { ffi::lua_dump_(self.state, write, (&raw mut bytecode).cast()) };
        self.pop(1);
        bytecode
    }

    pub fn collect_garbage(&mut self) {
        // SAFETY: without finalizers and refusals, a collection cannot fail.
        unsafe { ffi::lua_gc(self.state, ffi::LUA_GCCOLLECT, 0) };
    }

    /// Does some of the work that the collector misses while it is stopped for compiling.
    pub fn step_collector(&mut self) {
        // SAFETY: without finalizers and refusals, a step cannot fail.
        unsafe { ffi::lua_gc(self.state, ffi::LUA_GCSTEP, 2) };
    }

    /// Undoes whatever `collectgarbage` was told.
    pub fn reset_collector(&mut self) {
        const DEFAULT_PERCENT: i32 = 200;
        // SAFETY: these only set fields.
        unsafe {
            ffi::lua_gc(self.state, ffi::LUA_GCSETPAUSE, DEFAULT_PERCENT);
            ffi::lua_gc(self.state, ffi::LUA_GCSETSTEPMUL, DEFAULT_PERCENT);
            ffi::lua_gc(self.state, ffi::LUA_GCRESTART, 0);
        }
    }

    /// Where the last error that ended [`Self::call_noting_place`] was raised.
    pub fn take_error_place(&mut self) -> Option<Place> {
        self.shared.error_place.take()
    }

    #[inline]
    fn check_status(&mut self, status: i32) -> Result<(), ()> {
        if status == ffi::LUA_ERRMEM {
            // Lua 5.1 does not collect when it runs out.
            self.collect_garbage();
        }
        if status == ffi::LUA_OK { Ok(()) } else { Err(()) }
    }
}

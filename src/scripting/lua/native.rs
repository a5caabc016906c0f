//! Calls across the border: from Rust into Lua, and from Lua into functions written in Rust.

use std::{
    ffi::c_int,
    mem,
    panic::{AssertUnwindSafe, catch_unwind},
    ptr,
};

use mlua::ffi::{self, lua_State};

use super::{Fixed, Place, Shared, Slot, Stack, Value, stack::copy_c_string};
use crate::{resp::Error, scripting::run::Run};

/// How many instructions a script runs between two calls of [`Run::poll`].
pub(super) const POLL_INTERVAL: c_int = 10_000;

pub(super) const NOTE_ERROR_PLACE: Native = Native(note_error_place);

pub type Outcome = Result<Returns, Raise>;

/// How a function ends.
#[derive(Clone, Copy)]
pub enum Returns {
    /// With the last so many values.
    Values(Slot),
    /// By handing its arguments to the function of Lua's library that it stands in front of,
    /// which is its first upvalue.
    Stock,
    /// Likewise, with the last value in place of this argument.
    StockWith(Slot),
}

/// An error for Lua to raise.
pub enum Raise {
    /// A message, which gets the caller's position in front.
    Message(Vec<u8>),
    /// A message as it is.
    Bare(&'static str),
    /// What is wrong with the argument at a position.
    Argument(Slot, String),
    /// A table with the field `err`.
    Reply(Error),
    /// The last value on the stack.
    Last,
}

impl Raise {
    #[cold]
    pub fn message(text: impl Into<Vec<u8>>) -> Self {
        Self::Message(text.into())
    }
}

impl From<Error> for Raise {
    fn from(error: Error) -> Self {
        Self::Reply(error)
    }
}

/// A function that Lua can call.
#[derive(Clone, Copy)]
pub struct Native(ffi::lua_CFunction);

/// Takes a function's name, or a closure that captures nothing.
pub const fn native<F: Fn(&mut Stack, &mut Run) -> Outcome + Copy>(_: F) -> Native {
    unsafe extern "C-unwind" fn call<F: Fn(&mut Stack, &mut Run) -> Outcome + Copy>(
        state: *mut lua_State,
    ) -> c_int {
        const { assert!(size_of::<F>() == 0) };
        // SAFETY: `F` has no bytes, and `native` was given a value of it to copy. Lua calls this
        // as a C function.
        unsafe {
            let function: F = mem::zeroed();
            let ending = visit(state, |stack, run| {
                stack.check_memory(0)?;
                function(stack, run)
            });
            end(state, ending)
        }
    }
    Native(call::<F>)
}

/// What is left to do once Rust's frames are gone.
#[derive(Clone, Copy)]
enum Ending {
    Return(Slot),
    CallStock,
    Raise,
    RaiseAboutArgument(Slot),
}

/// Runs Rust code on Lua's behalf.
///
/// # Safety
/// Lua is calling a C function or a hook in `state`, from inside [`Stack::call`].
#[inline(always)]
unsafe fn visit(
    state: *mut lua_State,
    work: impl FnOnce(&mut Stack, &mut Run) -> Outcome,
) -> Ending {
    // SAFETY: `Stack::call` has lent its `Run`, and does not use it until it returns. `work` must
    // accept any lifetimes, so it cannot rely on the ones that were erased.
    let (shared, mut stack, run) = unsafe {
        let shared = shared(state);
        (shared, Stack::new(state, shared, ffi::lua_gettop(state)), &mut *shared.run.get().cast())
    };
    shared.heap.may_refuse.set(false);
    let outcome = catch_unwind(AssertUnwindSafe(|| {
        work(&mut stack, run).map(|returns| stack.prepare_return(returns))
    }));
    let ending = match outcome {
        Ok(Ok(ending)) => ending,
        Ok(Err(raise)) => stack.prepare_raise(raise),
        Err(panic) => {
            shared.panic.set(Some(panic));
            stack.prepare_raise(run.halt(Error::new("ERR internal error")).into())
        }
    };
    shared.heap.may_refuse.set(true);
    ending
}

/// # Safety
/// The stack is as [`visit`] left it, and no frame up to Lua's owns anything.
#[inline(always)]
unsafe fn end(state: *mut lua_State, ending: Ending) -> c_int {
    // SAFETY: the caller's promise. A stock function gets the frame that Lua would have given it.
    unsafe {
        match ending {
            Ending::Return(count) => count,
            Ending::CallStock => match ffi::lua_tocfunction(state, ffi::lua_upvalueindex(1)) {
                Some(stock) => stock(state),
                None => 0,
            },
            Ending::Raise => ffi::lua_error(state),
            Ending::RaiseAboutArgument(position) => {
                ffi::luaL_argerror(state, position, ffi::lua_tostring(state, -1))
            }
        }
    }
}

/// # Safety
/// `state` belongs to a [`super::Lua`] that outlives `'a`.
#[inline]
unsafe fn shared<'a>(state: *mut lua_State) -> &'a Shared {
    let mut shared = ptr::null_mut();
    // SAFETY: the allocator's argument is the state's `Shared`.
    unsafe {
        ffi::lua_getallocf(state, &mut shared);
        &*shared.cast()
    }
}

/// # Safety
/// `state` belongs to a [`super::Lua`].
pub(super) unsafe fn set_hook(state: *mut lua_State, interval: c_int) {
    unsafe extern "C-unwind" fn poll(state: *mut lua_State, _: *mut ffi::lua_Debug) {
        // SAFETY: Lua calls this as a hook, and this frame owns nothing.
        unsafe {
            let ending = visit(state, |_, run| Ok(run.poll().map(|()| Returns::Values(0))?));
            if let Ending::Raise = ending {
                // If `pcall` catches the error, the instruction after it raises another.
                shared(state).is_halting.set(true);
                set_hook(state, 1);
            }
            end(state, ending);
        }
    }
    // SAFETY: it only sets fields.
    unsafe { ffi::lua_sethook(state, Some(poll), ffi::LUA_MASKCOUNT, interval) };
}

/// The handler of errors that end a script. It sees the stack of calls before that is unwound.
unsafe extern "C-unwind" fn note_error_place(state: *mut lua_State) -> c_int {
    // SAFETY: none of these calls allocates in Lua or raises an error, and `lua_getinfo` fills in
    // the fields that are read.
    unsafe {
        let mut frame: ffi::lua_Debug = mem::zeroed();
        for level in [1, 2] {
            if ffi::lua_getstack(state, level, &mut frame) == 0 {
                break;
            }
            ffi::lua_getinfo(state, c"Sl".as_ptr(), &mut frame);
            if level == 2 || copy_c_string(frame.what) != b"C" {
                let place = Place { source: copy_c_string(frame.source), line: frame.currentline };
                shared(state).error_place.set(Some(place));
                break;
            }
        }
    }
    1
}

impl Stack<'_> {
    /// Pops `upvalue_count` values into a new function.
    pub fn push_function(&mut self, Native(function): Native, upvalue_count: u8) {
        self.shrink(upvalue_count.into());
        // SAFETY: `shrink` has checked the count, and `grow` the room.
        unsafe { ffi::lua_pushcclosure(self.grow(), function, upvalue_count.into()) }
    }

    /// Pushes one of the running function's upvalues, from 1, or nil if it has no such.
    pub fn push_upvalue(&mut self, position: u8) -> Value<'_> {
        assert!(position > 0 && !self.shared.run.get().is_null());
        // SAFETY: a function written in Rust is running, and `grow` has checked the room.
        unsafe { ffi::lua_pushvalue(self.grow(), ffi::lua_upvalueindex(position.into())) };
        self.last()
    }

    /// Calls the function in a slot with the values above it. They are all replaced by its results,
    /// or by its error.
    pub fn call(&mut self, run: &mut Run, function: Slot) -> Result<(), ()> {
        self.call_protected(run, function, ffi::LUA_MULTRET, 0)
    }

    /// The same, but an error goes through the function in the slot `handler` first.
    pub fn call_handled(&mut self, run: &mut Run, function: Slot, handler: Slot) -> Result<(), ()> {
        assert!((1..function).contains(&handler));
        self.call_protected(run, function, ffi::LUA_MULTRET, handler)
    }

    /// Pushes a function, lets `push_arguments` do so, and calls it for one result. After an error,
    /// [`Self::take_error_place`] tells where that was raised.
    #[inline]
    pub fn call_noting_place(
        &mut self,
        run: &mut Run,
        function: super::Reference,
        push_arguments: impl FnOnce(&mut Self),
    ) -> Result<(), ()> {
        let handler = self.push_fixed(Fixed::ErrorHandler);
        let function = self.push_kept(function);
        push_arguments(self);
        self.call_protected(run, function, 1, handler)
    }

    #[inline]
    fn call_protected(
        &mut self,
        run: &mut Run,
        function: Slot,
        result_count: c_int,
        handler: Slot,
    ) -> Result<(), ()> {
        let argument_count = self.top - self.checked(function);
        let state = self.shrink(argument_count + 1);
        let outer_run = self.shared.run.replace(ptr::from_mut(run).cast());
        self.shared.heap.may_refuse.set(true);
        // SAFETY: the call is protected, `shrink` has checked its values, and Lua makes room for
        // the results.
        let status = unsafe {
            let status = ffi::lua_pcall(state, argument_count, result_count, handler);
            self.top = ffi::lua_gettop(state);
            status
        };
        self.shared.heap.may_refuse.set(false);
        self.shared.run.set(outer_run);
        self.ceiling = self.ceiling.max(self.top);
        self.check_status(status)
    }

    #[inline]
    fn prepare_return(&mut self, returns: Returns) -> Ending {
        match returns {
            Returns::Values(count) => {
                assert!((0..=self.top).contains(&count));
                return Ending::Return(count);
            }
            Returns::Stock => {}
            Returns::StockWith(position) => {
                let position = self.checked(position);
                // SAFETY: the slot is valid, and the function that borrowed from it has returned.
                unsafe { ffi::lua_replace(self.shrink(1), position) }
            }
        }
        if self.top != self.argument_count() {
            self.truncate(self.argument_count());
        }
        Ending::CallStock
    }

    #[cold]
    fn prepare_raise(&mut self, raise: Raise) -> Ending {
        if !matches!(raise, Raise::Last) {
            self.floor = self.argument_count();
            self.truncate(self.floor);
        }
        match raise {
            Raise::Message(text) => {
                self.push_position();
                let Value::String(position) = self.last() else { unreachable!() };
                self.push_string([position, &text].concat());
            }
            Raise::Bare(text) => self.push_string(text),
            Raise::Argument(position, text) => {
                self.push_string(text);
                return Ending::RaiseAboutArgument(position);
            }
            Raise::Reply(error) => _ = self.push_wrapped_string(Fixed::Err, error.text()),
            Raise::Last => _ = self.checked(self.top),
        }
        Ending::Raise
    }

    /// Pushes a table with one field, as in `{ok = "OK"}`.
    #[inline]
    pub fn push_wrapped_string(&mut self, field: Fixed, text: &[u8]) -> Slot {
        let table = self.push_table(0, 1);
        self.push_fixed(field);
        self.push_string(text);
        self.set_entry(table);
        table
    }
}

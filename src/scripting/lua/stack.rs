//! One function's part of Lua's stack.
//!
//! Layout: the arguments in slots 1 and up, then whatever has been pushed. The arguments cannot be
//! popped, so their strings can be borrowed for the whole call. The height is mirrored here, and
//! every operation checks its slots against it: a mistake is a panic, never a stray access.

use std::{ffi::CStr, ptr, slice};

use mlua::ffi;

use super::Shared;

/// A position on the stack, from 1.
pub type Slot = i32;

#[derive(Clone, Copy, PartialEq)]
pub enum Value<'a> {
    /// An argument that was not given.
    Absent,
    Nil,
    Boolean(bool),
    Number(f64),
    String(&'a [u8]),
    Table(Slot),
    Function,
    Coroutine,
    /// `cjson.null`, the only userdata that scripts can get.
    Null,
}

impl Value<'_> {
    pub fn type_name(self) -> &'static str {
        match self {
            Self::Absent => "no value",
            Self::Nil => "nil",
            Self::Boolean(_) => "boolean",
            Self::Number(_) => "number",
            Self::String(_) => "string",
            Self::Table(_) => "table",
            Self::Function => "function",
            Self::Coroutine => "thread",
            Self::Null => "userdata",
        }
    }

    pub fn is_nothing(self) -> bool {
        matches!(self, Self::Absent | Self::Nil)
    }

    pub fn is_true(self) -> bool {
        !matches!(self, Self::Absent | Self::Nil | Self::Boolean(false))
    }
}

pub struct Stack<'a> {
    pub(super) state: *mut ffi::lua_State,
    pub(super) shared: &'a Shared,
    argument_count: Slot,
    /// The highest slot that must stay as it is.
    pub(super) floor: Slot,
    pub(super) top: Slot,
    /// The highest slot that Lua has made room for.
    pub(super) ceiling: Slot,
}

impl<'a> Stack<'a> {
    /// # Safety
    /// `state` is the running thread, holds `argument_count` values and has Lua's usual spare
    /// room. For `'a`, nothing else changes it and the allocator does not refuse.
    #[inline]
    pub(super) unsafe fn new(
        state: *mut ffi::lua_State,
        shared: &'a Shared,
        argument_count: Slot,
    ) -> Self {
        let (floor, top) = (argument_count, argument_count);
        Self { state, shared, argument_count, floor, top, ceiling: top + ffi::LUA_MINSTACK }
    }

    #[inline]
    pub fn argument_count(&self) -> Slot {
        self.argument_count
    }

    #[inline]
    pub fn top(&self) -> Slot {
        self.top
    }

    #[inline]
    pub fn argument(&self, position: Slot) -> Value<'a> {
        if !(1..=self.argument_count).contains(&position) {
            return Value::Absent;
        }
        // SAFETY: an argument stays in its slot for all of `'a`.
        unsafe { self.read(position) }
    }

    #[inline]
    pub fn get(&self, slot: Slot) -> Value<'_> {
        // SAFETY: the slot cannot be popped while `self` is borrowed.
        unsafe { self.read(self.checked(slot)) }
    }

    #[inline]
    pub fn last(&self) -> Value<'_> {
        self.get(self.top)
    }

    /// The number that a value is, or that Lua would read it as.
    #[inline]
    pub fn to_number(&self, slot: Slot) -> Option<f64> {
        match self.get(slot) {
            Value::Number(number) => Some(number),
            Value::String(text) => crate::scripting::number::parse_plain(text).or_else(|| {
                // SAFETY: the slot is valid, and neither call changes anything.
                unsafe {
                    (ffi::lua_isnumber(self.state, slot) != 0)
                        .then(|| ffi::lua_tonumber(self.state, slot))
                }
            }),
            _ => None,
        }
    }

    /// An argument that is a string, or a number, which becomes one.
    #[inline]
    pub fn argument_as_string(&self, position: Slot) -> Option<&'a [u8]> {
        match self.argument(position) {
            Value::String(text) => Some(text),
            // SAFETY: the slot is an argument's, and keeps the new string for all of `'a`.
            Value::Number(_) => Some(unsafe { self.read_string(position) }),
            _ => None,
        }
    }

    /// Makes room for `count` more values, unless that passes Lua's limit of 8,000 a function.
    /// There is always room for the first twenty.
    #[inline]
    #[must_use]
    pub fn reserve(&mut self, count: usize) -> bool {
        let Ok(count) = i16::try_from(count).map(Slot::from) else { return false };
        if self.top + count > self.ceiling {
            // SAFETY: it reports a failure instead of raising it.
            if unsafe { ffi::lua_checkstack(self.state, count) } == 0 {
                return false;
            }
            self.ceiling = self.top + count;
        }
        true
    }

    /// Makes room in a coroutine for the arguments of `resume`. Lua would do that itself, but ends
    /// the process if it is refused the memory.
    pub fn reserve_in_coroutine(&mut self, slot: Slot, count: Slot) {
        // SAFETY: the slot is valid, and the allocator does not refuse.
        unsafe {
            let coroutine = ffi::lua_tothread(self.state, self.checked(slot));
            if !coroutine.is_null() {
                ffi::lua_checkstack(coroutine, count);
            }
        }
    }

    #[inline]
    pub fn pop(&mut self, count: Slot) {
        self.truncate(self.top - count);
    }

    #[inline]
    pub fn truncate(&mut self, top: Slot) {
        assert!((self.floor..=self.top).contains(&top));
        self.top = top;
        // SAFETY: the stack only shrinks.
        unsafe { ffi::lua_settop(self.state, top) }
    }

    /// Moves the last value down to `slot`, and those from there on up by one.
    pub fn insert(&mut self, slot: Slot) {
        assert!(slot > self.floor);
        // SAFETY: the slot is valid, and none that is borrowed moves.
        unsafe { ffi::lua_insert(self.state, self.checked(slot)) }
    }

    #[inline]
    pub fn push_nil(&mut self) {
        // SAFETY: `grow` has checked the room.
        unsafe { ffi::lua_pushnil(self.grow()) }
    }

    pub fn push_null(&mut self) {
        // SAFETY: `grow` has checked the room.
        unsafe { ffi::lua_pushlightuserdata(self.grow(), ptr::null_mut()) }
    }

    #[inline]
    pub fn push_boolean(&mut self, value: bool) {
        // SAFETY: `grow` has checked the room.
        unsafe { ffi::lua_pushboolean(self.grow(), value.into()) }
    }

    #[inline]
    pub fn push_number(&mut self, value: impl Into<f64>) {
        // SAFETY: `grow` has checked the room.
        unsafe { ffi::lua_pushnumber(self.grow(), value.into()) }
    }

    #[inline]
    pub fn push_string(&mut self, text: impl AsRef<[u8]>) {
        let text = text.as_ref();
        // SAFETY: `grow` has checked the room, and Lua copies the bytes.
        unsafe { ffi::lua_pushlstring_(self.grow(), text.as_ptr().cast(), text.len()) }
    }

    #[inline]
    pub fn push_copy(&mut self, slot: Slot) {
        let slot = self.checked(slot);
        // SAFETY: the slot is valid, and `grow` has checked the room.
        unsafe { ffi::lua_pushvalue(self.grow(), slot) }
    }

    /// Pushes the `source:line: ` of the function that called the running one.
    pub fn push_position(&mut self) {
        // SAFETY: `grow` has checked the room.
        unsafe { ffi::luaL_where(self.grow(), 1) }
    }

    /// Counts a value that is about to be pushed.
    #[inline]
    pub(super) fn grow(&mut self) -> *mut ffi::lua_State {
        assert!(self.top < self.ceiling, "no room was reserved on Lua's stack");
        self.top += 1;
        self.state
    }

    /// Counts values that are about to be popped.
    #[inline]
    pub(super) fn shrink(&mut self, count: Slot) -> *mut ffi::lua_State {
        assert!((0..=self.top - self.floor).contains(&count));
        self.top -= count;
        self.state
    }

    #[inline]
    pub(super) fn checked(&self, slot: Slot) -> Slot {
        assert!((1..=self.top).contains(&slot));
        slot
    }

    /// # Safety
    /// The slot is valid and keeps its value for `'v`.
    #[inline(always)]
    unsafe fn read<'v>(&self, slot: Slot) -> Value<'v> {
        // SAFETY: each value is read as the type that it has.
        unsafe {
            match ffi::lua_type(self.state, slot) {
                ffi::LUA_TSTRING => Value::String(self.read_string(slot)),
                ffi::LUA_TNUMBER => Value::Number(ffi::lua_tonumber(self.state, slot)),
                ffi::LUA_TNIL => Value::Nil,
                ffi::LUA_TTABLE => Value::Table(slot),
                ffi::LUA_TBOOLEAN => Value::Boolean(ffi::lua_toboolean(self.state, slot) != 0),
                ffi::LUA_TFUNCTION => Value::Function,
                ffi::LUA_TTHREAD => Value::Coroutine,
                _ => Value::Null,
            }
        }
    }

    /// # Safety
    /// The slot holds a string or a number, and keeps it for `'v`.
    #[inline]
    unsafe fn read_string<'v>(&self, slot: Slot) -> &'v [u8] {
        let mut len = 0;
        // SAFETY: Lua never moves or changes a string.
        unsafe {
            let start = ffi::lua_tolstring(self.state, slot, &mut len);
            slice::from_raw_parts(start.cast(), len)
        }
    }
}

/// # Safety
/// `text` is null or ends in a zero byte.
pub(super) unsafe fn copy_c_string(text: *const std::ffi::c_char) -> Vec<u8> {
    // SAFETY: the caller's promise.
    if text.is_null() { Vec::new() } else { unsafe { CStr::from_ptr(text) }.to_bytes().into() }
}

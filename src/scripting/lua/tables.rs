//! Raw operations on tables and on the registry. None of them calls a metamethod.

use mlua::ffi::{self, LUA_REGISTRYINDEX};

use super::{Raise, Slot, Stack, Value};

/// A value that is kept from the collector until it is released.
#[derive(Clone, Copy)]
pub struct Reference(i32);

/// Values with a place of their own in the registry. The first ones are strings that are needed so
/// often that hashing them each time would show.
#[derive(Clone, Copy)]
pub enum Fixed {
    Err = 1,
    Ok,
    Double,
    BigNumber,
    VerbatimString,
    Map,
    Set,
    Keys,
    Argv,
    /// The table behind `_G` while a script runs.
    Globals,
    /// The same with the real libraries, for code that provably cannot change or leak them.
    DirectGlobals,
    /// Filled anew for each run that provably cannot change or keep them.
    ReusedKeys,
    ReusedArguments,
    /// The table behind `_G` while a function library is loaded.
    LoadGlobals,
    JsonArrayMetatable,
    ErrorHandler,
}

const FIXED_STRINGS: [&str; Fixed::Argv as usize] =
    ["err", "ok", "double", "big_number", "verbatim_string", "map", "set", "KEYS", "ARGV"];

impl Stack<'_> {
    #[inline]
    pub fn push_table(&mut self, array_len: usize, field_count: usize) -> Slot {
        // The sizes are hints, and Lua raises an error for more than 2^26 fields.
        let [array_len, field_count] = [array_len, field_count].map(|len| len.min(1 << 24) as i32);
        // SAFETY: `grow` has checked the room.
        unsafe { ffi::lua_createtable(self.grow(), array_len, field_count) };
        self.top
    }

    /// Pushes a table of strings.
    #[inline]
    pub fn push_strings(&mut self, strings: &[&[u8]]) {
        let table = self.push_table(strings.len(), 0);
        self.fill(table, strings, 0);
    }

    /// Makes `strings` the elements of a table that has `old_len` of them.
    #[inline]
    pub fn fill(&mut self, table: Slot, strings: &[&[u8]], old_len: usize) {
        let table = self.checked_table(table);
        for index in 0..strings.len().max(old_len) {
            match strings.get(index) {
                Some(string) => self.push_string(string),
                None => self.push_nil(),
            }
            // SAFETY: the slot holds a table, and the value was just pushed.
            unsafe { ffi::lua_rawseti_(self.shrink(1), table, index as i32 + 1) }
        }
    }

    /// What `#` gives.
    pub fn len(&self, table: Slot) -> usize {
        // SAFETY: the slot holds a table.
        unsafe { ffi::lua_objlen(self.state, self.checked_table(table)) }
    }

    #[inline]
    pub fn push_element(&mut self, table: Slot, index: i32) -> Value<'_> {
        let table = self.checked_table(table);
        // SAFETY: the slot holds a table, and `grow` has checked the room.
        unsafe { ffi::lua_rawgeti_(self.grow(), table, index) };
        self.last()
    }

    /// Pops a value into a table.
    #[inline]
    pub fn set_element(&mut self, table: Slot, index: i32) {
        let table = self.checked_table(table);
        // SAFETY: the slot holds a table, and `shrink` has checked that there is a value.
        unsafe { ffi::lua_rawseti_(self.shrink(1), table, index) }
    }

    /// Replaces the last value, a key, with what a table has for it.
    #[inline]
    pub fn look_up(&mut self, table: Slot) -> Value<'_> {
        let table = self.checked_table(table);
        self.shrink(1);
        // SAFETY: the slot holds a table, and `shrink` has checked that there is a key.
        unsafe { ffi::lua_rawget_(self.grow(), table) };
        self.last()
    }

    pub fn push_field(&mut self, table: Slot, name: &str) -> Value<'_> {
        self.push_string(name);
        self.look_up(table)
    }

    /// Pops a value and, from under it, a key into a table.
    #[inline]
    pub fn try_set_entry(&mut self, table: Slot) -> Result<(), Raise> {
        let (table, key) = (self.checked_table(table), self.checked(self.top - 1));
        // SAFETY: the slots are valid, and `shrink` checks the count. The keys that would make
        // Lua raise an error are turned away first.
        unsafe {
            match ffi::lua_type(self.state, key) {
                ffi::LUA_TNIL => return Err(Raise::Bare("table index is nil")),
                ffi::LUA_TNUMBER if ffi::lua_tonumber(self.state, key).is_nan() => {
                    return Err(Raise::Bare("table index is NaN"));
                }
                _ => ffi::lua_rawset(self.shrink(2), table),
            }
        }
        Ok(())
    }

    /// The same for a key that is known to be neither nil nor NaN.
    #[inline]
    pub fn set_entry(&mut self, table: Slot) {
        assert!(self.try_set_entry(table).is_ok());
    }

    /// Pops a value into a table.
    pub fn set_field(&mut self, table: Slot, name: &str) {
        self.push_string(name);
        self.insert(self.top - 1);
        self.set_entry(table);
    }

    /// Calls `visit` with the slots of each key and its value. It must not add to the table.
    pub fn for_each_entry<E>(
        &mut self,
        table: Slot,
        mut visit: impl FnMut(&mut Self, Slot, Slot) -> Result<(), E>,
    ) -> Result<(), E> {
        let (table, floor, key) = (self.checked_table(table), self.floor, self.top + 1);
        let mut outcome = Ok(());
        self.push_nil();
        self.floor = key;
        // SAFETY: the floor keeps the table and its last key in place, and `grow` has checked the
        // room for the value.
        while unsafe { ffi::lua_next(self.grow(), table) } != 0 {
            outcome = visit(self, key, key + 1);
            if outcome.is_err() {
                // The value that is being raised may be on top, so nothing is popped.
                self.floor = floor;
                return outcome;
            }
            self.truncate(key);
        }
        (self.floor, self.top) = (floor, key - 1);
        outcome
    }

    /// Whether a table has a few entries at most, all with numbers for keys. That is quicker to
    /// see than which of several fields it lacks.
    #[inline]
    pub fn is_small_array(&mut self, table: Slot) -> bool {
        let (top, mut room) = (self.top, 0..4);
        let outcome = self.for_each_entry(table, |stack, key, _| {
            // SAFETY: the slot is valid.
            let is_number = unsafe { ffi::lua_type(stack.state, key) } == ffi::LUA_TNUMBER;
            room.next().filter(|_| is_number).map(drop).ok_or(())
        });
        outcome.inspect_err(|()| self.truncate(top)).is_ok()
    }

    /// Pushes a value's metatable, if it has one.
    #[inline]
    pub fn push_metatable(&mut self, slot: Slot) -> Option<Slot> {
        let slot = self.checked(slot);
        // SAFETY: the slot is valid, and `grow` has checked the room.
        let has_one = unsafe { ffi::lua_getmetatable(self.grow(), slot) } != 0;
        self.top -= Slot::from(!has_one);
        has_one.then_some(self.top)
    }

    /// Pops a table's new metatable.
    pub fn set_metatable(&mut self, table: Slot) {
        let (table, _) = (self.checked_table(table), self.checked_table(self.top));
        // SAFETY: both slots hold tables.
        unsafe { ffi::lua_setmetatable(self.shrink(1), table) };
    }

    /// Pushes the table in which newly compiled code finds its globals.
    pub fn push_environment(&mut self) -> Slot {
        // SAFETY: `grow` has checked the room.
        unsafe { ffi::lua_pushvalue(self.grow(), ffi::LUA_GLOBALSINDEX) };
        self.top
    }

    /// Pops a table to take that place.
    pub fn set_environment(&mut self) {
        self.checked_table(self.top);
        // SAFETY: the last value is a table.
        unsafe { ffi::lua_replace(self.shrink(1), ffi::LUA_GLOBALSINDEX) }
    }

    /// Pops a table in which a function, and those that it makes, will find their globals.
    pub fn set_globals_of(&mut self, function: Slot) {
        let (function, _) = (self.checked(function), self.checked_table(self.top));
        // SAFETY: the slot is valid, and the last value is a table.
        unsafe { ffi::lua_setfenv(self.shrink(1), function) };
    }

    /// Pushes the registry, which scripts cannot reach. Its integer keys are taken.
    pub fn push_registry(&mut self) -> Slot {
        // SAFETY: `grow` has checked the room.
        unsafe { ffi::lua_pushvalue(self.grow(), LUA_REGISTRYINDEX) };
        self.top
    }

    /// Pops a value into the registry.
    pub fn keep(&mut self) -> Reference {
        assert!(self.reserve(1));
        // SAFETY: there is a value, and room for the one that `luaL_ref` needs meanwhile.
        Reference(unsafe { ffi::luaL_ref(self.shrink(1), LUA_REGISTRYINDEX) })
    }

    pub fn release(&mut self, Reference(index): Reference) {
        assert!(self.reserve(1));
        // SAFETY: there is room for the value that `luaL_unref` needs meanwhile.
        unsafe { ffi::luaL_unref(self.state, LUA_REGISTRYINDEX, index) }
    }

    #[inline]
    pub fn push_kept(&mut self, Reference(index): Reference) -> Slot {
        // SAFETY: `grow` has checked the room.
        unsafe { ffi::lua_rawgeti_(self.grow(), LUA_REGISTRYINDEX, index) };
        self.top
    }

    #[inline]
    pub fn push_fixed(&mut self, fixed: Fixed) -> Slot {
        self.push_kept(Reference(fixed as i32))
    }

    /// Pops a value into its place.
    pub fn set_fixed(&mut self, fixed: Fixed) {
        // SAFETY: `shrink` has checked that there is a value.
        unsafe { ffi::lua_rawseti_(self.shrink(1), LUA_REGISTRYINDEX, fixed as i32) }
    }

    /// Takes the first references of a new state.
    pub(super) fn create_fixed_values(&mut self) {
        for index in 0..Fixed::ErrorHandler as usize {
            self.push_string(FIXED_STRINGS.get(index).unwrap_or(&""));
            self.keep();
        }
    }

    #[inline]
    fn checked_table(&self, slot: Slot) -> Slot {
        // SAFETY: the slot is valid.
        assert!(unsafe { ffi::lua_type(self.state, self.checked(slot)) } == ffi::LUA_TTABLE);
        slot
    }
}

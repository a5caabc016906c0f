//! What compiled code can do to the tables that it shares with later scripts.
//!
//! Most scripts only index them, as in `redis.call` and `KEYS[1]`. Such code can be given the real
//! libraries instead of proxies, and the same two tables of arguments every time. Its bytecode
//! proves that it is such code; in doubt, it is not.

use super::{
    library,
    lua::{Fixed, Slot, Stack},
};

#[derive(Clone, Copy)]
pub struct Footprint {
    /// It sets no global, and does nothing with a library but index it.
    pub spares_globals: bool,
    /// It does nothing with the tables of keys and arguments but index them or take their length.
    pub spares_arguments: bool,
}

impl Footprint {
    pub const UNKNOWN: Self = Self { spares_globals: false, spares_arguments: false };

    /// Examines a script, and gives it the globals that it can be trusted with.
    pub fn fit_script(stack: &mut Stack, function: Slot) -> Self {
        Self::fit(stack, function, |code| {
            code.only_indexes(&|name| name == b"KEYS" || name == b"ARGV")
        })
    }

    /// The same for a function of a library, which gets its arguments as parameters.
    pub fn fit_callback(stack: &mut Stack, function: Slot) -> Self {
        Self::fit(stack, function, |code| code.only_indexes_parameters())
    }

    fn fit(stack: &mut Stack, function: Slot, spares_arguments: fn(&Prototype) -> bool) -> Self {
        const HEADER_LEN: usize = 12;
        let bytecode = stack.dump(function);
        let code = bytecode.get(HEADER_LEN..).and_then(|rest| Reader(rest).prototype());
        let Some(code) = code.filter(Prototype::spares_globals) else { return Self::UNKNOWN };
        stack.push_fixed(Fixed::DirectGlobals);
        stack.set_globals_of(function);
        Self { spares_globals: true, spares_arguments: spares_arguments(&code) }
    }
}

const MOVE: u32 = 0;
const GET_GLOBAL: u32 = 5;
const GET_TABLE: u32 = 6;
const SET_GLOBAL: u32 = 7;
const SET_UPVALUE: u32 = 8;
const SET_TABLE: u32 = 9;
const SELF: u32 = 11;
const POWER: u32 = 17;
const LENGTH: u32 = 20;
const EQUAL: u32 = 23;
const LESS_OR_EQUAL: u32 = 25;
const TEST_AND_SET: u32 = 27;
const RETURN: u32 = 30;

/// An operation and its operands. `a` is a register; `b` and `c` are constants from 256 up.
#[derive(Clone, Copy)]
struct Instruction {
    operation: u32,
    a: u32,
    b: u32,
    c: u32,
}

/// A function's code, with the functions inside it.
struct Prototype<'a> {
    parameter_count: u8,
    instructions: Vec<Instruction>,
    /// Empty for those that are not strings.
    constants: Vec<&'a [u8]>,
    children: Vec<Self>,
}

impl Prototype<'_> {
    fn spares_globals(&self) -> bool {
        // These lead to code or tables that the bytecode does not show.
        let is_door = |name: &[u8]| matches!(name, b"_G" | b"load" | b"loadstring");
        self.only_indexes(&library::is_library)
            && self.holds_everywhere(&|code, index| {
                code.instructions[index].operation != SET_GLOBAL
                    && !code.global_read_at(index).is_some_and(is_door)
            })
    }

    /// Whether each of these globals, once read, is at once overwritten by a field or its length.
    fn only_indexes(&self, is_shared: &dyn Fn(&[u8]) -> bool) -> bool {
        self.holds_everywhere(&|code, index| {
            let register = code.instructions[index].a;
            !code.global_read_at(index).is_some_and(is_shared)
                || code.instructions.get(index + 1).is_some_and(|next| {
                    matches!(next.operation, GET_TABLE | LENGTH)
                        && [next.a, next.b] == [register; 2]
                })
        })
    }

    /// The parameters stay in the first registers. To pass one on, or to let an inner function see
    /// it, takes one of the operations here.
    fn only_indexes_parameters(&self) -> bool {
        let escapes = |&Instruction { operation, a, b, c }: &Instruction| match operation {
            MOVE | TEST_AND_SET => b < 2,
            GET_TABLE => c < 2,
            SET_UPVALUE => a < 2,
            RETURN => a < 2 && b != 1,
            SET_TABLE => a.min(b).min(c) < 2,
            SELF..=POWER | EQUAL..=LESS_OR_EQUAL => b.min(c) < 2,
            _ => false,
        };
        self.parameter_count == 2 && !self.instructions.iter().any(escapes)
    }

    fn global_read_at(&self, index: usize) -> Option<&[u8]> {
        let Instruction { operation: GET_GLOBAL, b, c, .. } = self.instructions[index] else {
            return None;
        };
        self.constants.get((b << 9 | c) as usize).copied()
    }

    fn holds_everywhere(&self, holds_at: &dyn Fn(&Self, usize) -> bool) -> bool {
        (0..self.instructions.len()).all(|index| holds_at(self, index))
            && self.children.iter().all(|child| child.holds_everywhere(holds_at))
    }
}

/// Reads what `lua_dump` writes.
struct Reader<'a>(&'a [u8]);

impl<'a> Reader<'a> {
    fn prototype(&mut self) -> Option<Prototype<'a>> {
        let (_source, _first_and_last_line) = (self.string()?, self.bytes::<8>()?);
        let [_upvalue_count, parameter_count, _is_variadic, _register_count] = self.bytes()?;
        let instructions = self.list(|reader| {
            let word = u32::from_ne_bytes(reader.bytes()?);
            let (a, b, c) = (word >> 6 & 0xff, word >> 23, word >> 14 & 0x1ff);
            Some(Instruction { operation: word & 0x3f, a, b, c })
        })?;
        let constants = self.list(Self::constant)?;
        let children = self.list(Self::prototype)?;
        let _lines = self.list(Self::bytes::<4>)?;
        let _locals = self.list(|reader| reader.string().and_then(|_| reader.bytes::<8>()))?;
        let _upvalue_names = self.list(Self::string)?;
        Some(Prototype { parameter_count, instructions, constants, children })
    }

    fn constant(&mut self) -> Option<&'a [u8]> {
        let len = match self.bytes()? {
            [0] => 0,
            [1] => 1,
            [3] => size_of::<f64>(),
            _ => return self.string(),
        };
        self.0.split_off(..len).map(|_| &[][..])
    }

    fn string(&mut self) -> Option<&'a [u8]> {
        let len = usize::from_ne_bytes(self.bytes()?);
        self.0.split_off(..len).map(|text| text.strip_suffix(b"\0").unwrap_or(text))
    }

    fn list<T>(&mut self, read: impl Fn(&mut Self) -> Option<T>) -> Option<Vec<T>> {
        (0..u32::from_ne_bytes(self.bytes()?)).map(|_| read(self)).collect()
    }

    fn bytes<const N: usize>(&mut self) -> Option<[u8; N]> {
        self.0.split_off(..N)?.try_into().ok()
    }
}

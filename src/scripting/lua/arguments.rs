//! Reads a function's arguments as Lua's own library does, with its complaints.

#![deny(unsafe_code)]

use super::{Outcome, Raise, Returns, Slot, Stack, Value};
use crate::scripting::number;

impl<'a> Stack<'a> {
    #[inline]
    pub fn number(&self, position: Slot) -> Result<f64, Raise> {
        let number = (position <= self.argument_count()).then(|| self.to_number(position));
        number.flatten().ok_or_else(|| self.wrong_type(position, "number"))
    }

    /// A number, cut down as C does to make an `int` of it.
    pub fn integer(&self, position: Slot) -> Result<i32, Raise> {
        self.number(position).map(|value| number::truncate(value) as i32)
    }

    pub fn integer_or(&self, position: Slot, default: i32) -> Result<i32, Raise> {
        if self.argument(position).is_nothing() { Ok(default) } else { self.integer(position) }
    }

    #[inline]
    pub fn string(&self, position: Slot) -> Result<&'a [u8], Raise> {
        self.argument_as_string(position).ok_or_else(|| self.wrong_type(position, "string"))
    }

    pub fn string_or(&self, position: Slot, default: &'a [u8]) -> Result<&'a [u8], Raise> {
        if self.argument(position).is_nothing() { Ok(default) } else { self.string(position) }
    }

    #[inline]
    pub fn table(&self, position: Slot) -> Result<Slot, Raise> {
        match self.argument(position) {
            Value::Table(slot) => Ok(slot),
            _ => Err(self.wrong_type(position, "table")),
        }
    }

    #[cold]
    pub fn wrong_type(&self, position: Slot, expected: &str) -> Raise {
        let found = self.argument(position).type_name();
        Raise::Argument(position, format!("{expected} expected, got {found}"))
    }

    #[inline]
    pub fn return_number(&mut self, value: impl Into<f64>) -> Outcome {
        self.push_number(value);
        Ok(Returns::Values(1))
    }

    #[inline]
    pub fn return_string(&mut self, text: impl AsRef<[u8]>) -> Outcome {
        self.push_string(text);
        Ok(Returns::Values(1))
    }

    pub fn return_boolean(&mut self, value: bool) -> Outcome {
        self.push_boolean(value);
        Ok(Returns::Values(1))
    }

    /// Returns all that has been pushed.
    pub fn return_pushed(&self) -> Outcome {
        Ok(Returns::Values(self.top() - self.argument_count()))
    }
}

//! Whether a table is an array, for the formats that tell arrays from maps.

use std::convert::Infallible;

use crate::scripting::lua::{Slot, Stack, Value};

pub struct Shape {
    pub entry_count: usize,
    /// The highest key, or zero, if all keys are integers from 1 up.
    pub last_index: Option<usize>,
}

impl Shape {
    pub fn of(stack: &mut Stack, table: Slot) -> Self {
        let mut shape = Self { entry_count: 0, last_index: Some(0) };
        let Ok(()) = stack.for_each_entry::<Infallible>(table, |stack, key, _| {
            shape.entry_count += 1;
            shape.last_index = match (shape.last_index, stack.get(key)) {
                (Some(last), Value::Number(key @ 1.0..)) if f64::from(key as i32) == key => {
                    Some(last.max(key as usize))
                }
                _ => None,
            };
            Ok(())
        });
        shape
    }
}

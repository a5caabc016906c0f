//! `math.random`. A seed gives the numbers that it gives in Redis, until the script ends.

use rand::RngExt;

use super::Functions;
use crate::scripting::{
    lua::{Outcome, Raise, Returns, Stack, native},
    run::Run,
};

pub const MATH: Functions = &[("random", native(random)), ("randomseed", native(seed))];

/// POSIX's `lrand48`.
pub struct Rand48(u64);

impl Rand48 {
    fn new(seed: i32) -> Self {
        Self(u64::from(seed as u32) << 16 | 0x330e)
    }

    fn next(&mut self) -> i32 {
        self.0 = self.0.wrapping_mul(0x5_deec_e66d).wrapping_add(11) & ((1 << 48) - 1);
        (self.0 >> 17) as i32
    }
}

fn seed(stack: &mut Stack, run: &mut Run) -> Outcome {
    run.seeded = Some(Rand48::new(stack.integer(1)?));
    Ok(Returns::Values(0))
}

fn random(stack: &mut Stack, run: &mut Run) -> Outcome {
    let draw = match &mut run.seeded {
        Some(seeded) => seeded.next() % i32::MAX,
        None => run.invocation()?.ctx.engine.rng.random_range(0..i32::MAX),
    };
    let fraction = f64::from(draw) / f64::from(i32::MAX);
    let (min, max) = match stack.argument_count() {
        0 => return stack.return_number(fraction),
        1 => (1, stack.integer(1)?),
        2 => (stack.integer(1)?, stack.integer(2)?),
        _ => return Err(Raise::message("wrong number of arguments")),
    };
    if min > max {
        return Err(Raise::Argument(stack.argument_count(), "interval is empty".into()));
    }
    let (min, max) = (f64::from(min), f64::from(max));
    stack.return_number((fraction * (max - min + 1.0)).floor() + min)
}

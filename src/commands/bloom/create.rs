//! Making a filter and making it grow, within the memory that there is.

use super::{CHANGE, family, writer};
use crate::{
    commands::prelude::*,
    config::{BLOOM_CAPACITIES, BLOOM_EXPANSIONS, parse_error_rate},
    engine::system::{cgroup_memory_limit, physical_memory_size},
    types::bloom::{Bloom, Filter, Plan, Shape},
};

pub const FAMILY: Family = family(&[writer("bf.reserve", -4, reserve)
    .syntax("key error_rate:float capacity:int [EXPANSION expansion:int] [NONSCALING]")
    .about(
        "1.0.0",
        "O(1)",
        "Creates a Bloom filter for so many items at a rate of false positives.",
    )]);

pub const NO_MEMORY: Error = Error::new("ERR Insufficient memory to create filter");

/// The plan that the settings give.
pub fn default_plan(ctx: &Context) -> Plan {
    let config = ctx.config();
    Plan {
        capacity: config.bf_initial_size,
        error_rate: config.bf_error_rate,
        expansion: config.bf_expansion_factor,
        is_scaling: true,
    }
}

fn reserve(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    if args.len() > 6 {
        return Err(args.wrong_arity());
    }
    let ([key, rate, capacity], mut plan) = (args.words()?, default_plan(ctx));
    rate.float().map_err(|_| Error::new("ERR bad error rate"))?;
    plan.error_rate = parse_error_rate(rate)
        .ok_or(Error::new("ERR error rate must be in the range (0.000000, 1.000000)"))?;
    plan.capacity = in_range("capacity", capacity, BLOOM_CAPACITIES)? as u64;

    // RedisBloom looks for the options that it knows, and ignores other words.
    let options = args.rest();
    plan.is_scaling = !options.iter().any(|word| word.is("NONSCALING"));
    if let Some(position) = options.iter().position(|word| word.is("EXPANSION")) {
        let expansion = options.get(position + 1).ok_or(Error::new("ERR no expansion"))?;
        plan.expansion = in_range("expansion", expansion, BLOOM_EXPANSIONS)? as u32;
        if plan.expansion > 0 && !plan.is_scaling {
            return Err(Error::new("Nonscaling filters cannot expand"));
        }
    }
    if ctx.open(key).get::<Bloom>()?.is_some() {
        return Err(Error::new("ERR item exists"));
    }
    create(ctx, key, plan)?;
    if plan.is_scaling {
        // Whoever replays this may have another `bf-expansion-factor`.
        ctx.log_as(&[
            &"BF.RESERVE",
            &key,
            &rate,
            &capacity,
            &"EXPANSION",
            &u64::from(plan.expansion),
        ]);
    }
    reply.ok();
    Ok(())
}

fn in_range(name: &str, text: &[u8], range: std::ops::RangeInclusive<i64>) -> Result<i64> {
    let (value, min, max) =
        (text.integer().map_err(|_| format!("ERR bad {name}"))?, range.start(), range.end());
    let outside = || format!("ERR {name} must be in the range [{min}, {max}]").into();
    range.contains(&value).then_some(value).ok_or_else(outside)
}

pub fn create(ctx: &mut Context, key: &[u8], plan: Plan) -> Result {
    const ERROR_RATE_MAX: f64 = 0.25;
    let plan = Plan { error_rate: plan.error_rate.min(ERROR_RATE_MAX), ..plan };
    let first = allocate(ctx, plan.first_shape()).ok_or(NO_MEMORY)?;
    ctx.open(key).store(Bloom::new(&plan, first), CHANGE);
    Ok(())
}

pub fn allocate(ctx: &Context, shape: Option<Shape>) -> Option<Filter> {
    Filter::zeroed(shape.filter(|shape| has_memory_for(ctx, shape.byte_count()))?)
}

/// The kernel grants zeroed pages that it does not have, and kills the process when they are used.
/// So a large filter must fit, beside all other data, in the machine and in the container.
pub fn has_memory_for(ctx: &Context, size: u64) -> bool {
    const UNCHECKED_SIZE_MAX: u64 = 1 << 20;
    let needed = || size.saturating_add(ctx.engine.keyspace.heap_size() as u64);
    let total = || cgroup_memory_limit().or_else(physical_memory_size);
    size <= UNCHECKED_SIZE_MAX || total().is_none_or(|total| needed() <= total as u64)
}

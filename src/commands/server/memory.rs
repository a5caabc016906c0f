//! MEMORY: where the bytes go.

use crate::{
    commands::{
        common::{help, rows::ON_ALL_SHARDS},
        prelude::*,
    },
    engine::system,
};

const PER_SHARD: &[&str] =
    &["nondeterministic_output", "request_policy:all_shards", "response_policy:special"];

pub const FAMILY: Family = Family {
    group: "server",
    categories: &[],
    commands: &[
        Command::container("memory").about(
            "4.0.0",
            "That of the subcommand",
            "Tells how memory is used.",
        ),
        Command::new("memory|usage", -3, usage)
            .flags(&[ReadOnly])
            .keys(&[Keys::at(2, &[Ro])])
            .syntax("key [SAMPLES count:int]")
            .about(
                "4.0.0",
                "O(1)",
                "Tells how many bytes a key and its value take; nothing is sampled.",
            ),
        Command::new("memory|stats", 2, stats).tips(PER_SHARD).about(
            "4.0.0",
            "O(1)",
            "Breaks the memory in use down by purpose.",
        ),
        Command::new("memory|doctor", 2, doctor).tips(PER_SHARD).about(
            "4.0.0",
            "O(1)",
            "Points out problems with memory.",
        ),
        Command::new("memory|malloc-stats", 2, malloc_stats).tips(PER_SHARD).about(
            "4.0.0",
            "O(1)",
            "Shows the allocator's statistics.",
        ),
        Command::new("memory|purge", 2, purge).tips(ON_ALL_SHARDS).about(
            "4.0.0",
            "O(N) for N free pages",
            "Hands free memory back to the system now.",
        ),
        help::row("memory|help", "4.0.0"),
    ],
};

fn usage(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    let key = args.word()?;
    while !args.is_empty() {
        if !args.keyword("SAMPLES") || args.integer()? < 0 {
            return Err(Error::SYNTAX);
        }
    }
    let keyspace = &mut ctx.engine.keyspace;
    match keyspace.peek(ctx.db, key).map(|entry| entry.heap_size()) {
        Some(size) => reply.integer(size + size_of::<crate::keyspace::Entry>()),
        None => reply.null(),
    }
    Ok(())
}

fn stats(ctx: &mut Context, _: &mut Args, reply: &mut Reply) -> Result {
    let (usage, databases) = (ctx.engine.memory_usage(), ctx.engine.keyspace.databases());
    let (total, peak) = (usage.total(), ctx.engine.memory.peak_size.max(usage.total()));
    let dataset = ctx.engine.keyspace.dataset_size();
    let key_count: usize = databases.iter().map(|database| database.len()).sum();
    let used = databases.iter().enumerate().filter(|(_, database)| !database.is_empty());
    let sizes = [
        ("peak.allocated", peak),
        ("total.allocated", total),
        ("clients.normal", usage.clients),
        ("aof.buffer", ctx.engine.effects.heap_size()),
        ("script.VMs", usage.scripts),
        ("overhead.total", total - dataset),
        ("keys.count", key_count),
        ("keys.bytes-per-key", usage.keyspace.checked_div(key_count).unwrap_or(0)),
        ("dataset.bytes", dataset),
    ];
    let ratio = |part: usize, whole: usize| part as f64 / whole.max(1) as f64;
    let mut ratios = vec![
        ("dataset.percentage", 100.0 * ratio(dataset, total)),
        ("peak.percentage", 100.0 * ratio(total, peak)),
    ];
    ratios
        .extend(system::resident_size().map(|resident| ("fragmentation", ratio(resident, total))));

    reply.map(sizes.len() + used.clone().count() + ratios.len());
    sizes.into_iter().for_each(|(name, size)| reply.field(name).integer(size));
    for (index, database) in used {
        reply.field(&format!("db.{index}")).map(2);
        reply.field("overhead.hashtable.main").integer(database.entries().heap_size());
        reply.field("overhead.hashtable.expires").integer(database.timers_size());
    }
    ratios.into_iter().for_each(|(name, ratio)| reply.field(name).double(ratio));
    Ok(())
}

fn doctor(ctx: &mut Context, _: &mut Args, reply: &mut Reply) -> Result {
    /// Smaller amounts are not worth an operator's time.
    const NOTABLE: usize = 32 << 20;
    let usage = ctx.engine.memory_usage();
    let (total, limit) = (usage.total(), ctx.config().maxmemory);
    let findings = [
        (
            system::resident_size()
                .is_some_and(|resident| resident > total + NOTABLE.max(total / 2)),
            "The process holds over 1.5 times the memory that it uses. That is usual after many keys were removed: \
             new data fills the gaps, and MEMORY PURGE returns the pages that are wholly free.",
        ),
        (
            usage.clients > NOTABLE.max(total / 4),
            "Clients hold over a quarter of the memory. CLIENT LIST shows which; maxmemory-clients sets a limit.",
        ),
        (
            usage.scripts > NOTABLE.max(total / 4),
            "Scripts hold over a quarter of the memory. SCRIPT FLUSH frees those that are cached.",
        ),
        (
            limit != 0 && total > limit / 10 * 9 && ctx.config().maxmemory_policy.ranking.is_none(),
            "Memory is over 90% of maxmemory and the policy is noeviction, so writes will soon be refused.",
        ),
    ];
    let found: Vec<_> =
        findings.iter().filter(|(holds, _)| *holds).map(|(_, finding)| *finding).collect();
    reply.verbatim(
        b"txt",
        if found.is_empty() { "No memory problem was found.".into() } else { found.join("\n\n") },
    );
    Ok(())
}

fn malloc_stats(_: &mut Context, _: &mut Args, reply: &mut Reply) -> Result {
    reply.verbatim(
        b"txt",
        mimalloc::stats_json().ok_or(Error::new("ERR the allocator gave no statistics"))?.as_str(),
    );
    Ok(())
}

fn purge(_: &mut Context, _: &mut Args, reply: &mut Reply) -> Result {
    mimalloc::collect(true);
    reply.ok();
    Ok(())
}

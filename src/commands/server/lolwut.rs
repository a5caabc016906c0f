//! LOLWUT, which people use to see what they are talking to.

use crate::{commands::prelude::*, engine::REDIS_VERSION};

pub const FAMILY: Family = Family {
    group: "server",
    categories: &[],
    commands: &[Command::new("lolwut", -1, lolwut)
        .flags(&[ReadOnly, Fast])
        .syntax("[VERSION version:int]")
        .about("5.0.0", "O(1)", "Names the server and its version; it draws no picture.")],
};

fn lolwut(_: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    if args.len() >= 2 && args.keyword("VERSION") {
        // Two versions take the sizes of their picture, which must be numbers.
        let size_count = match args.integer()? {
            5 => 3,
            6 => 2,
            _ => 0,
        };
        for _ in 0..args.len().min(size_count) {
            args.integer()?;
        }
    }
    reply.verbatim(
        b"txt",
        format!(
            "Cinnabar {}, answering as Redis ver. {REDIS_VERSION}\n",
            env!("CARGO_PKG_VERSION")
        ),
    );
    Ok(())
}

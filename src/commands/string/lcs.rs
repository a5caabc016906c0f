//! LCS: what two strings have in common.

use crate::{commands::prelude::*, keyspace::Entry, types::subsequence::common_runs};

pub const FAMILY: Family = Family {
    group: "string",
    categories: &[Category::String],
    commands: &[Command::new("lcs", -3, lcs)
        .flags(&[ReadOnly])
        .keys(&[Keys::range(1, 1, &[Ro, Access])])
        .syntax("key1:key key2:key [LEN] [IDX] [MINMATCHLEN min-match-len:int] [WITHMATCHLEN]")
        .about(
            "7.0.0",
            "O(N*M) for strings of N and M bytes",
            "Finds the longest common subsequence of two strings.",
        )],
};

#[derive(Default)]
struct Options {
    wants_len: bool,
    wants_runs: bool,
    wants_run_lens: bool,
    run_len_min: usize,
}

impl Options {
    fn parse(args: &mut Args) -> Result<Self> {
        let mut options = Self::default();
        while let Some(option) = args.optional() {
            match &option.to_ascii_uppercase()[..] {
                b"LEN" => options.wants_len = true,
                b"IDX" => options.wants_runs = true,
                b"WITHMATCHLEN" => options.wants_run_lens = true,
                b"MINMATCHLEN" => options.run_len_min = args.integer()?.max(0) as usize,
                _ => return Err(Error::SYNTAX),
            }
        }
        if options.wants_len && options.wants_runs {
            return Err(Error::new(
                "ERR If you want both the length and indexes, please just use IDX.",
            ));
        }
        Ok(options)
    }
}

fn lcs(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    let size_max = ctx.config().proto_max_bulk_len;
    let strings =
        ctx.entries(args.take(2)?).map(|entry| entry.map_or(Ok(Default::default()), Entry::string));
    let strings: Vec<_> = strings
        .collect::<Result<_>>()
        .map_err(|_| Error::new("ERR The specified keys must contain string values"))?;
    let (first, second, options) = (strings[0].bytes, strings[1].bytes, Options::parse(args)?);
    // Redis's limit, which it derives from a table of four bytes a cell. Here it bounds the time.
    if (first.len() + 1).saturating_mul(second.len() + 1) > size_max / 4 {
        return Err(Error::new(
            "ERR Insufficient memory, transient memory for LCS exceeds proto-max-bulk-len",
        ));
    }
    let mut runs = common_runs(first, second);
    let len: usize = runs.iter().map(|run| run.len).sum();
    if options.wants_len {
        reply.integer(len);
    } else if options.wants_runs {
        runs.retain(|run| run.len >= options.run_len_min);
        reply.map(2);
        reply.field("matches").array(runs.len());
        for run in runs {
            reply.array(2 + usize::from(options.wants_run_lens));
            for start in run.starts {
                reply.array(2);
                reply.integer(start);
                reply.integer(start + run.len - 1);
            }
            if options.wants_run_lens {
                reply.integer(run.len);
            }
        }
        reply.field("len").integer(len);
    } else {
        reply.bulk(
            runs.iter()
                .rev()
                .flat_map(|run| &first[run.starts[0]..][..run.len])
                .copied()
                .collect::<Vec<_>>(),
        );
    }
    Ok(())
}

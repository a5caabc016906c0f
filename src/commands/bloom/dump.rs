//! Moving a filter piece by piece. Iterator 1 goes with the header, and any other is one more than
//! the offset at which its chunk ends.

use super::{
    CHANGE, NOT_FOUND,
    create::{NO_MEMORY, has_memory_for},
    family, reader, writer,
};
use crate::{
    commands::prelude::*,
    types::bloom::{Bloom, ChunkError, Header},
};

pub const FAMILY: Family = family(&[
    reader("bf.scandump", 3, scandump).syntax("key iterator:int").about(
        "1.0.0",
        "O(N) for N bytes returned",
        "Returns the next piece of a Bloom filter, for BF.LOADCHUNK.",
    ),
    writer("bf.loadchunk", 4, loadchunk).syntax("key iterator:int data").about(
        "1.0.0",
        "O(N) for N bytes given",
        "Restores a piece of a Bloom filter from BF.SCANDUMP.",
    ),
]);

const BAD_DATA: Error = Error::new("ERR received bad data");

fn scandump(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    let bloom = ctx.read::<Bloom>(args.word()?)?.ok_or(NOT_FOUND)?;
    let iterator = args.integer().map_err(|_| Error::new("Second argument must be numeric"))?;
    reply.array(2);
    if iterator == 0 {
        reply.integer(1);
        reply.bulk(bloom.header());
    } else {
        let chunk = usize::try_from(iterator).ok().and_then(|iterator| bloom.chunk(iterator - 1));
        reply.integer(chunk.map_or(0, |chunk| iterator + chunk.len() as i64));
        reply.bulk(chunk.unwrap_or_default());
    }
    Ok(())
}

fn loadchunk(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    let [key, iterator, data] = args.words()?;
    let iterator =
        iterator.integer().map_err(|_| Error::new("ERR Second argument must be numeric"))?;
    if let Some(mut bloom) = ctx.write::<Bloom>(key, CHANGE)? {
        bloom.count_changes(0);
        if iterator < data.len().max(1) as i64 {
            return Err(BAD_DATA);
        }
        let offset = (iterator as usize - data.len()).wrapping_sub(1);
        bloom.load_chunk(offset, data).map_err(|error| match error {
            ChunkError::OutsideFilters => Error::new("ERR invalid offset - no link found"),
            ChunkError::TooLong => Error::new("ERR invalid chunk - Too big for current filter"),
        })?;
        bloom.count_changes(1);
        reply.ok();
        return Ok(());
    }
    if iterator != 1 {
        return Err(NOT_FOUND);
    }
    let header = Some(Header::parse(data).ok_or(BAD_DATA)?);
    let bloom =
        header.filter(|header| has_memory_for(ctx, header.byte_count())).and_then(Header::allocate);
    ctx.open(key).store(bloom.ok_or(NO_MEMORY)?, CHANGE);
    reply.ok();
    Ok(())
}

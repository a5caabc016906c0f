//! The replication stream's name, its length, and its latest bytes.
//!
//! Servers with the same id and offset hold the same data. A promoted replica takes a new id and
//! remembers where the former one ended, so that its old siblings can go on without a snapshot.
//!
//! ```text
//! backlog   | block | block | block | tail |
//!           ^ start                        ^ offset
//! ```
//!
//! A block is never changed, and goes to every replica by reference. Short pieces gather in the
//! tail first. So a byte is copied in once, however many replicas there are.

use std::collections::VecDeque;

use bytes::Bytes;

use crate::resp::Reply;

const BLOCK_LEN_MIN: usize = 16 * 1024;
/// The backlog is trimmed by whole blocks, so this bounds what it keeps in excess.
const BLOCK_LEN_MAX: usize = 256 * 1024;

/// A place in a history: after so many bytes.
#[derive(Clone)]
pub struct Position {
    pub id: String,
    pub offset: u64,
}

pub struct History {
    pub id: String,
    pub offset: u64,
    /// Where it branched off from another.
    pub former: Option<Position>,
    /// Without one, changes to the data are not counted, and the id says nothing of it.
    backlog: Option<Backlog>,
}

#[derive(Default)]
struct Backlog {
    /// With the offset of each.
    blocks: VecDeque<(u64, Bytes)>,
    tail: Vec<u8>,
}

pub fn random_id() -> String {
    hex::encode(rand::random::<[u8; 20]>())
}

impl History {
    /// One that is not recorded.
    pub fn unrelated(offset: u64) -> Self {
        Self { id: random_id(), offset, former: None, backlog: None }
    }

    pub fn recorded_from(Position { id, offset }: Position) -> Self {
        Self { id, offset, former: None, backlog: Some(Backlog::default()) }
    }

    pub fn is_recorded(&self) -> bool {
        self.backlog.is_some()
    }

    pub fn position(&self) -> Position {
        Position { id: self.id.clone(), offset: self.offset }
    }

    /// Goes on under another id.
    pub fn branch(&mut self, id: String) {
        self.former = Some(self.position());
        self.id = id;
    }

    /// The offset of the oldest byte that is kept.
    pub fn start(&self) -> u64 {
        let Some(Backlog { blocks, tail }) = &self.backlog else { return self.offset };
        blocks.front().map_or(self.offset - tail.len() as u64, |(start, _)| *start)
    }

    pub fn kept_size(&self) -> usize {
        (self.offset - self.start()) as usize
    }

    /// Whether this history passes through `position`, and still has all that follows.
    pub fn can_go_on_from(&self, Position { id, offset }: &Position) -> bool {
        let is_former = |it: &Position| it.id.eq_ignore_ascii_case(id) && *offset <= it.offset;
        self.is_recorded()
            && (self.id.eq_ignore_ascii_case(id) || self.former.as_ref().is_some_and(is_former))
            && (self.start()..=self.offset).contains(offset)
    }

    pub fn append(&mut self, bytes: &[u8]) {
        let Some(backlog) = &mut self.backlog else { return };
        for piece in bytes.chunks(BLOCK_LEN_MAX) {
            if backlog.tail.len() + piece.len() < BLOCK_LEN_MIN {
                backlog.tail.extend_from_slice(piece);
            } else {
                let start = self.offset - backlog.tail.len() as u64;
                backlog.blocks.push_back((start, [&backlog.tail, piece].concat().into()));
                backlog.tail.clear();
            }
            self.offset += piece.len() as u64;
        }
    }

    /// Writes all from `offset` on, which must be kept.
    pub fn send_from(&self, offset: u64, output: &mut Reply) {
        let Some(Backlog { blocks, tail }) = &self.backlog else { return };
        let first = blocks.partition_point(|(start, block)| start + block.len() as u64 <= offset);
        for (start, block) in blocks.range(first..) {
            output.encoded_shared(block.slice(offset.saturating_sub(*start) as usize..));
        }
        let tail_start = self.offset - tail.len() as u64;
        output.encoded(&tail[offset.saturating_sub(tail_start) as usize..]);
    }

    /// Forgets the blocks that end before `offset`.
    pub fn trim_to(&mut self, offset: u64) {
        let Some(Backlog { blocks, .. }) = &mut self.backlog else { return };
        while blocks.pop_front_if(|(start, block)| *start + block.len() as u64 <= offset).is_some()
        {
        }
    }
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng, rngs::SmallRng};

    use super::*;

    fn at(id: &str, offset: u64) -> Position {
        Position { id: id.into(), offset }
    }

    #[test]
    fn any_kept_suffix_reads_back() {
        const BASE: u64 = 1000;
        let mut rng = SmallRng::seed_from_u64(1);
        let (mut history, mut model) = (History::recorded_from(at("a", BASE)), Vec::new());
        for _ in 0..300 {
            let len_max = 1 << rng.random_range(0..20);
            let piece = vec![rng.random::<u8>(); rng.random_range(0..len_max)];
            history.append(&piece);
            model.extend_from_slice(&piece);
            let wanted = history.offset.saturating_sub(300_000).max(BASE);
            history.trim_to(wanted);
            assert!(wanted - history.start() <= (BLOCK_LEN_MAX + BLOCK_LEN_MIN) as u64);
            let (from, mut output) = (rng.random_range(wanted..=history.offset), Reply::default());
            history.send_from(from, &mut output);
            assert!(output.make_contiguous() == &model[(from - BASE) as usize..]);
        }
    }

    #[test]
    fn a_former_id_holds_only_up_to_the_branch() {
        let mut history = History::recorded_from(at("old", 10));
        history.append(b"12345");
        history.branch("new".into());
        history.append(b"678");
        let accepted = |id| -> Vec<_> {
            (0..30).filter(|offset| history.can_go_on_from(&at(id, *offset))).collect()
        };
        assert_eq!(accepted("old"), Vec::from_iter(10..=15));
        assert_eq!(accepted("new"), Vec::from_iter(10..=18));
        assert!(accepted("other").is_empty());
    }
}

//! Bounds the text that an encoder builds. A small table can hold another many times over, so
//! that text can be of any size.

use crate::scripting::{
    lua::{Raise, Stack},
    run::Run,
};

const POLL_LEN: usize = 64 * 1024;

pub struct OutputCheck<'r, 'a, 'b> {
    run: &'r mut Run<'a, 'b>,
    next_poll_len: usize,
}

impl<'r, 'a, 'b> OutputCheck<'r, 'a, 'b> {
    pub fn new(run: &'r mut Run<'a, 'b>) -> Self {
        Self { run, next_poll_len: POLL_LEN }
    }

    /// Fails if a text of this length is past `lua-memory-limit`, or the script has been killed.
    #[inline]
    pub fn allow(&mut self, stack: &mut Stack, len: usize) -> Result<(), Raise> {
        if len >= self.next_poll_len {
            self.next_poll_len = len + POLL_LEN;
            self.run.poll()?;
        }
        stack.check_memory(len)
    }
}

//! Changing part of a string, as APPEND, SETRANGE and SETBIT do.
//!
//! A string stays inside its entry while that is cheap: always if it does not grow, and otherwise
//! while it is short enough to copy each time. Then it becomes a [`Text`], which has spare room.

use super::{Event, Expiry, OpenKey};
use crate::{resp::Result, types::Text};

const REGROWN_LEN_MAX: usize = 256;

impl OpenKey<'_> {
    /// Pads the string with zeros to at least `len` bytes, creating it if need be, and has `edit`
    /// change it. `edit` is told whether it grew, and returns how many changes it made. Growth
    /// without any is logged, but publishes no event.
    #[inline]
    pub fn edit_string(
        mut self,
        len: usize,
        event: Event,
        edit: impl FnOnce(&mut [u8], bool) -> usize,
    ) -> Result {
        let old = self.string()?.map(|string| string.bytes);
        let grows = old.is_none_or(|old| old.len() < len);
        let outcome =
            |count| if count == 0 && grows { (Event::UNANNOUNCED, 1) } else { (event, count) };
        let is_text = self.entry().is_some_and(|entry| entry.value().is_some());
        if is_text || (grows && len > REGROWN_LEN_MAX) {
            let mut text = self.edit_or_else(event, Text::default)?;
            let (event, count) = outcome(edit(text.grown_to(len), grows));
            text.count_changes(0);
            text.continue_as(event);
            text.count_changes(count);
            return Ok(());
        }
        if grows {
            let mut padded = [0; REGROWN_LEN_MAX];
            old.inspect(|old| padded[..old.len()].copy_from_slice(old));
            if !self.exists() {
                self.announce(Event::NEW);
            }
            self.write_new_string(&padded[..len], Expiry::Keep);
        }
        let entry = &mut self.database.table[self.slot.expect("the key exists by now")];
        entry.set_edited(true);
        let (event, count) = outcome(edit(entry.inline_mut().unwrap_or_default(), grows));
        if count > 0 {
            self.changed(event, count);
        }
        Ok(())
    }
}

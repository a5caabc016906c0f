//! The value of `notify-keyspace-events`: a set of letters.

use super::syntax::Syntax;

/// The letters that `A` stands for, those that it hides when shown, and the rest.
const IN_ALL: &[u8] = b"g$lshzxetda";
const BESIDE_ALL: &[u8] = b"noc";
const OTHERS: &[u8] = b"KEmSTIV";

/// One bit for each ASCII character.
#[derive(Clone, Copy, Default)]
pub struct EventClasses(u128);

impl EventClasses {
    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    #[inline]
    pub fn has(self, letter: u8) -> bool {
        self.0 >> letter & 1 != 0
    }
}

pub(super) struct EventClassesSyntax;

impl Syntax<EventClasses> for EventClassesSyntax {
    fn assign(&self, value: &mut EventClasses, text: &[u8]) -> Result<(), String> {
        let known = [IN_ALL, BESIDE_ALL, OTHERS, b"A"].concat();
        if !text.iter().all(|letter| known.contains(letter)) {
            return Err("Invalid event class character. Use 'Ag$lshzxeKEtmdnocaSTIV'.".into());
        }
        let implied = if text.contains(&b'A') { IN_ALL } else { b"" };
        *value =
            EventClasses(text.iter().chain(implied).fold(0, |bits, letter| bits | 1 << letter));
        Ok(())
    }

    fn show(&self, value: &EventClasses) -> Vec<u8> {
        let mut letters = [IN_ALL, BESIDE_ALL, OTHERS].concat();
        letters.retain(|letter| value.has(*letter));
        if letters.starts_with(IN_ALL) {
            letters.retain(|letter| OTHERS.contains(letter));
            letters.insert(0, b'A');
        }
        letters
    }
}

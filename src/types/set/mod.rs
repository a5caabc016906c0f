use super::Data;

#[derive(Clone, Default)]
pub struct Set;

impl Data for Set {
    fn heap_size(&self) -> usize {
        0
    }

    fn encoding(&self) -> &'static str {
        "raw"
    }
}

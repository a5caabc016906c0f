use super::Data;

#[derive(Clone, Default)]
pub struct List;

impl Data for List {
    fn heap_size(&self) -> usize {
        0
    }

    fn encoding(&self) -> &'static str {
        "raw"
    }
}

//! Text as Redis reads and writes it: numbers, glob patterns and quoted words.

mod extended;
mod float;
mod glob;
mod grisu;
mod integer;
mod words;

pub use extended::Extended;
pub use float::{FloatText, parse_float, parse_float_loosely};
pub use glob::Glob;
pub use integer::{eight_digits, parse_integer, parse_unsigned};
pub use words::{Quoted, quote_if_needed, split_words};

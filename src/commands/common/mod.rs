//! Rows, arguments and replies that several families have in common.

pub mod deadline;
pub mod help;
pub mod multi_pop;
pub mod picks;
pub mod range;
pub mod rows;
pub mod scan;

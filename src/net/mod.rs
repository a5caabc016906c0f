//! Sockets. This layer moves bytes and knows no command.

mod link;
mod listener;
mod poller;
mod socket;
mod tls;

pub use link::Link;
pub use listener::{Accepted, Listener};
pub use poller::{Poller, Token};
pub use socket::{Received, Socket};
pub use tls::Tls;

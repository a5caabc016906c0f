//! Sockets. This layer moves bytes and knows no command.

mod dial;
mod link;
mod listener;
mod poller;
mod socket;
mod tls;

pub use dial::dial;
pub use link::Link;
pub use listener::{Accepted, Listener};
pub use poller::{Poller, Token};
pub use socket::{Socket, Stream};
pub use tls::{Tls, TlsClient};

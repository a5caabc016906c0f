//! The `cinnabar` program: flags, logging, signals and the allocator around the library's server.

mod flags;
mod log;
mod service;
mod signals;

use std::{error::Error, process::ExitCode};

use cinnabar::{Config, Server};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    // Use huge pages, but return free memory even if that splits one.
    mimalloc::option_set(mimalloc::sys::mi_option_allow_thp, 1);
    match serve() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            // A daemon has only its log.
            tracing::error!("Cannot go on: {error}");
            eprintln!("cinnabar: {error}");
            ExitCode::FAILURE
        }
    }
}

fn serve() -> Result<(), Box<dyn Error>> {
    let config = Config::from_args(flags::read())?;
    let settings = config.process_settings();
    log::start(&settings)?;
    if settings.daemonizes {
        service::daemonize()?;
    }
    service::allow_connections(&settings);
    tracing::info!("Cinnabar {} is starting", env!("CARGO_PKG_VERSION"));
    let signals = signals::catch()?;
    let server =
        Server::start_with(config.durable_by_default(), |stopper| signals.forward_to(stopper))?;
    let _announcement = service::announce(&settings);
    Ok(server.wait()?)
}

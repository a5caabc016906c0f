//! The `cinnabar` program: flags, logging, signals and the allocator around the library's server.

mod cli;
mod environment;
mod flags;
#[cfg(target_os = "linux")]
mod huge_pages;
mod log;
mod service;
mod signals;

use std::{env, error::Error, path::Path, process::ExitCode};

use cinnabar::{Config, Server};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    if env::args_os().next().is_some_and(|name| Path::new(&name).ends_with("redis-cli")) {
        return cli::main();
    }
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
    let (args, mut config) = (flags::read(), Config::default());
    let strangers = environment::apply(&mut config)?;
    let mut config = config.with_args(args)?;
    let settings = config.process_settings();
    log::start(&settings)?;
    if settings.daemonizes {
        service::daemonize()?;
    }
    service::allow_connections(&settings);
    tracing::info!("Cinnabar {} is starting", env!("CARGO_PKG_VERSION"));
    if !strangers.is_empty() {
        tracing::warn!("These variables are not settings: {}", strangers.join(", "));
    }
    let signals = signals::catch()?;
    #[cfg(target_os = "linux")]
    huge_pages::start()?;
    let server =
        Server::start_with(config.durable_by_default(), |stopper| signals.forward_to(stopper))?;
    let _announcement = service::announce(&settings, server.address());
    Ok(server.wait()?)
}

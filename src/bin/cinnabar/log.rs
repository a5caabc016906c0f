//! Writes the log in Redis's format, which container tooling reads.

use std::{
    fmt,
    fs::File,
    io::{self, Write},
    path::Path,
};

use cinnabar::ProcessSettings;
use tracing::{Event, Level, Subscriber};
use tracing_subscriber::{
    filter::dynamic_filter_fn,
    fmt::{FmtContext, FormatEvent, FormatFields, format::Writer},
    prelude::*,
    registry::LookupSpan,
};

pub fn start(settings: &ProcessSettings) -> Result<(), String> {
    let (file, threshold) = (settings.log_file.clone(), settings.log_threshold.clone());
    if let Some(path) = &file {
        open(path)
            .map_err(|error| format!("cannot open the log file {}: {error}", path.display()))?;
    }
    // Opening the file for every line lets it be rotated without a signal.
    let output = move || -> Box<dyn Write> {
        match file.as_deref().map(open) {
            Some(Ok(file)) => Box::new(file),
            _ => Box::new(io::stdout()),
        }
    };
    let lines = tracing_subscriber::fmt::layer()
        .log_internal_errors(false)
        .event_format(RedisFormat)
        .with_writer(output);
    let filter = dynamic_filter_fn(move |event, _| threshold.lets_through(*event.level()));
    tracing_subscriber::registry().with(lines.with_filter(filter)).init();
    Ok(())
}

fn open(path: &Path) -> io::Result<File> {
    File::options().create(true).append(true).open(path)
}

struct RedisFormat;

impl<S: Subscriber + for<'a> LookupSpan<'a>, N: for<'a> FormatFields<'a> + 'static>
    FormatEvent<S, N> for RedisFormat
{
    fn format_event(
        &self,
        context: &FmtContext<S, N>,
        mut out: Writer,
        event: &Event,
    ) -> fmt::Result {
        let mark = match *event.metadata().level() {
            Level::ERROR | Level::WARN => '#',
            Level::INFO => '*',
            Level::DEBUG => '-',
            Level::TRACE => '.',
        };
        let mut message = String::new();
        context.format_fields(Writer::new(&mut message), event)?;
        let time = jiff::Timestamp::now().strftime("%d %b %Y %H:%M:%S%.3f");
        // One event is one line, whatever a user's text holds.
        writeln!(
            out,
            "{}:M {time} {mark} {}",
            std::process::id(),
            message.replace(char::is_control, " ")
        )
    }
}

//! Writes the log in Redis's format, which container tooling reads.

use std::fmt;

use cinnabar::Config;
use tracing::{Event, Level, Subscriber};
use tracing_subscriber::{
    fmt::{FmtContext, FormatEvent, FormatFields, format::Writer},
    registry::LookupSpan,
};

pub fn start(config: &Config) {
    tracing_subscriber::fmt()
        .with_max_level(config.log_filter())
        .log_internal_errors(false)
        .event_format(RedisFormat)
        .init();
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

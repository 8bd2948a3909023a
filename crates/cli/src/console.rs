//! Everything that the user sees: progress and notices on standard error, the summary on standard output.

use std::io::{ErrorKind, Write};
use std::ops::ControlFlow;
use std::sync::Mutex;

use indicatif::{ProgressBar, ProgressStyle};
use serde_json::{Value, json};
use vqseg_jobs::io::Notice;
use vqseg_jobs::{Context, Phase, Reporter};

use crate::advice;

const TICKS: u64 = 1000;

/// A command's result, for people and for programs.
pub struct Summary {
    pub text: String,
    pub json: Value,
}

pub struct Console {
    quiet: bool,
    json: bool,
    /// Draws only on a terminal.
    bar: ProgressBar,
    /// If progress is printed as lines: the stage, and its last percentage.
    lines: Option<Mutex<(&'static str, u64)>>,
}

impl Console {
    pub fn new(quiet: bool, json: bool, in_lines: bool) -> Self {
        let bar = if quiet || in_lines { ProgressBar::hidden() } else { ProgressBar::new(TICKS) };
        Self { quiet, json, bar, lines: in_lines.then(Mutex::default) }
    }

    fn print_line(&self, stage: Option<&'static str>, percent: u64) {
        let Some(mut last) = self.lines.as_ref().and_then(|lines| lines.lock().ok()) else { return };
        if stage.is_some() || percent > last.1 {
            *last = (stage.unwrap_or(last.0), percent);
            let _ = writeln!(std::io::stderr(), "{}", json!({ "stage": last.0, "percent": percent }));
        }
    }

    pub fn error(&self, message: &str) {
        self.bar.finish_and_clear();
        report("error", message);
    }

    pub fn finish(&self, Summary { text, mut json }: Summary, context: &Context) -> std::io::Result<()> {
        self.bar.finish_and_clear();
        let [read, compute, write] = [Phase::Read, Phase::Compute, Phase::Write].map(|phase| context.seconds(phase));
        json["notices"] = context.notices().iter().map(advice::of_notice).collect();
        json["seconds"] = json!({ "read": read, "compute": compute, "write": write });
        let printed = match (self.json, self.quiet) {
            (true, _) => writeln!(std::io::stdout(), "{json}"),
            (false, false) => writeln!(std::io::stdout(), "{text}"),
            (false, true) => Ok(()),
        };
        printed.or_else(|error| if error.kind() == ErrorKind::BrokenPipe { Ok(()) } else { Err(error) })
    }
}

impl Reporter for Console {
    fn stage(&self, name: &'static str, has_progress: bool) {
        let template = if has_progress { "{msg} [{bar:40}] {percent}%, {eta} left" } else { "{msg}..." };
        if let Ok(style) = ProgressStyle::with_template(template) {
            self.bar.set_style(style.progress_chars("=> "));
        }
        self.bar.reset();
        self.bar.set_message(name);
        self.print_line(Some(name), 0);
    }

    fn progress(&self, done: f64) -> ControlFlow<()> {
        self.bar.set_position((done * TICKS as f64) as u64);
        self.print_line(None, (100.0 * done) as u64);
        ControlFlow::Continue(())
    }

    fn notice(&self, notice: &Notice) {
        if !self.quiet {
            self.bar.suspend(|| report("note", &advice::of_notice(notice)));
        }
    }
}

/// One line, in which a file's name or contents cannot act as terminal codes.
fn report(kind: &str, message: &str) {
    let _ = writeln!(std::io::stderr(), "{kind}: {}", printable(message));
}

pub fn printable(text: &str) -> String {
    text.replace(char::is_control, " ")
}

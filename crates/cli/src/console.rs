//! Everything that the user sees: progress and notices on standard error, the summary on standard output.

use std::io::{ErrorKind, Write};
use std::ops::ControlFlow;
use std::sync::{Mutex, PoisonError};
use std::time::Instant;

use anyhow::Result;
use indicatif::{ProgressBar, ProgressStyle};
use serde_json::{Value, json};
pub use vqseg_io::plot::short;

const TICKS: u64 = 1000;

/// A command's result, for people and for programs.
pub struct Summary {
    pub text: String,
    pub json: Value,
}

#[derive(Clone, Copy)]
pub enum Phase {
    Read,
    Compute,
    Write,
}

pub struct Console {
    quiet: bool,
    json: bool,
    /// Draws only on a terminal.
    bar: ProgressBar,
    seconds: Mutex<[f64; 3]>,
    notices: Mutex<Vec<String>>,
}

impl Console {
    pub fn new(quiet: bool, json: bool) -> Self {
        let bar = if quiet { ProgressBar::hidden() } else { ProgressBar::new(TICKS) };
        Self { quiet, json, bar, seconds: Mutex::default(), notices: Mutex::default() }
    }

    /// Runs one part of a job, and counts its time.
    pub fn timed<T>(&self, phase: Phase, work: impl FnOnce() -> T) -> T {
        let began = Instant::now();
        let result = work();
        self.seconds.lock().unwrap_or_else(PoisonError::into_inner)[phase as usize] += began.elapsed().as_secs_f64();
        result
    }

    /// Says what is going on, where there is no telling how far it has come.
    pub fn stage(&self, name: &'static str) {
        self.restyle(name, "{msg}...");
    }

    /// Starts a bar, and returns the observer that moves it.
    pub fn progress(&self, name: &'static str) -> impl Fn(f64) -> ControlFlow<()> + Sync + use<'_> {
        self.restyle(name, "{msg} [{bar:40}] {percent}%, {eta} left");
        |done| {
            self.bar.set_position((done * TICKS as f64) as u64);
            ControlFlow::Continue(())
        }
    }

    fn restyle(&self, name: &'static str, template: &str) {
        if let Ok(style) = ProgressStyle::with_template(template) {
            self.bar.set_style(style.progress_chars("=> "));
        }
        self.bar.reset();
        self.bar.set_message(name);
    }

    pub fn notice(&self, message: impl ToString) {
        if !self.quiet {
            self.bar.suspend(|| report("note", &message.to_string()));
        }
        self.notices.lock().unwrap_or_else(PoisonError::into_inner).push(message.to_string());
    }

    pub fn error(&self, error: &anyhow::Error) {
        self.bar.finish_and_clear();
        report("error", &format!("{error:#}"));
    }

    pub fn finish(&self, Summary { text, mut json }: Summary) -> Result<()> {
        self.bar.finish_and_clear();
        let [read, compute, write] = *self.seconds.lock().unwrap_or_else(PoisonError::into_inner);
        json["notices"] = json!(*self.notices.lock().unwrap_or_else(PoisonError::into_inner));
        json["seconds"] = json!({ "read": read, "compute": compute, "write": write });
        let printed = match (self.json, self.quiet) {
            (true, _) => writeln!(std::io::stdout(), "{json}"),
            (false, false) => writeln!(std::io::stdout(), "{text}"),
            (false, true) => Ok(()),
        };
        match printed {
            Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(error.into()),
            _ => Ok(()),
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

/// A count with its noun.
pub fn counted(count: impl ToString, noun: &str) -> String {
    let count = count.to_string();
    format!("{count} {noun}{}", if count == "1" { "" } else { "s" })
}

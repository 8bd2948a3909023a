//! `-h` shows the options that most jobs need, and `--help` shows all.

use clap::Arg;

/// Hides from `-h` every option whose field is not among the `usual` ones.
pub fn short_help(usual: &'static [&'static str]) -> impl FnMut(Arg) -> Arg {
    move |option| {
        let is_usual = usual.contains(&option.get_id().as_str());
        option.hide_short_help(!is_usual)
    }
}

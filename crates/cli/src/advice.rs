//! Errors and notices, with their remedies in the command's own words.

use vqseg_jobs::Error;
use vqseg_jobs::io::{Notice, Remedy};

pub fn of_error(error: &Error) -> String {
    with_remedy(spelled(error), error.remedy())
}

pub fn of_notice(notice: &Notice) -> String {
    with_remedy(notice.text.clone(), notice.remedy)
}

/// An option's name as it is typed.
pub fn flag(option: &str) -> String {
    format!("--{}", option.replace('_', "-"))
}

fn spelled(error: &Error) -> String {
    match error {
        Error::In(path, inner) => format!("{}: {}", path.display(), spelled(inner)),
        Error::Option { name, problem } => format!("{} {problem}", flag(name)),
        other => other.to_string(),
    }
}

fn with_remedy(text: String, remedy: Option<Remedy>) -> String {
    let Some(remedy) = remedy else { return text };
    let advice = match remedy {
        Remedy::Pass { option, value: None, purpose } => format!("pass {} {purpose}", flag(option)),
        Remedy::Pass { option, value: Some(value), purpose } => format!("pass {}={value} {purpose}", flag(option)),
        Remedy::BandAxis(bands) => {
            format!("move that axis, pass --volume if it is depth, or pass --bands 1-{bands} if the last is right")
        }
        Remedy::Nodata(bits) => format!("pass --nodata {:?} to leave them out", f64::from_bits(bits)),
        Remedy::OneByOne => "to run them one by one, name the outputs as in -o 'out/{name}.tif'".into(),
        Remedy::Combine => "pass --combine bands or --combine vectors".into(),
        Remedy::Tiled => "pass --tiled".into(),
        Remedy::Sample => "train on a sample, then assign all the vectors".into(),
        Remedy::Columns => "choose the columns with --columns".into(),
        Remedy::Decimal => "pass --decimal comma or --decimal point".into(),
        Remedy::Header => "--header yes or --header no says which it is".into(),
        Remedy::Skip(line) => format!("mend it, or leave the line out with --skip {line}"),
        Remedy::Missing(line) => {
            format!("mend it, or leave out that line with --skip {line} or all such with --drop-missing")
        }
        Remedy::Standardize => "pass --standardize if the columns have different units".into(),
        Remedy::Totals(line) => format!("leave it out with --skip {line}, or keep it with --no-totals"),
        Remedy::TableForm => "--separator, --decimal and --header say otherwise".into(),
        Remedy::Other(advice) => advice.into(),
        _ => return text,
    };
    format!("{text}; {advice}")
}

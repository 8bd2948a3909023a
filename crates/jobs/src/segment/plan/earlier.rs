//! Holding a job's options to those that made a saved tree.

use seg_core::Settings;
use serde_json::Value;

use crate::Result;
use crate::scene::Reading;
use crate::segment::saved::Origin;

/// The settings of a saved tree, if those that are asked for agree with them.
pub(super) fn settings_of(saved: &Origin, asked: &Settings) -> Result<Settings<'static>> {
    let decibels = if saved.has_unknown_unit { asked.decibels } else { saved.settings.decibels };
    let settings = Settings { decibels, ..saved.settings.clone() };
    check_settings(asked, &settings).map(|()| settings)
}

/// Checks that the settings are those of the saved tree, and names the first option that differs.
fn check_settings(asked: &Settings, saved: &Settings) -> Result<()> {
    let [asked, saved] = [asked, saved].map(spelled_out);
    if asked == saved {
        return Ok(());
    }
    let [asked, saved] =
        [asked, saved].map(|settings| serde_json::to_value(settings).expect("settings are plain data"));
    let name = match first_difference(&asked, &saved) {
        Some("auto_edges") => "edges",
        Some("initial") => "tolerance",
        name => name.unwrap_or("criterion"),
    };
    Err(seg_core::Error::Conflict(name.into()).into())
}

/// How the picture of a saved tree is read again. What the user gives is then held to the picture's fingerprint.
pub fn reading_for(origin: &Origin, given: &Reading, is_of_files: bool) -> Result<Reading> {
    let saved = &origin.reading;
    if given.volume.is_some_and(|volume| volume != saved.is_volume()) {
        return Err(seg_core::Error::Conflict("volume".into()).into());
    }
    if given.bands.is_some() && saved.bands.is_some() && given.bands != saved.bands {
        return Err(seg_core::Error::Conflict("bands".into()).into());
    }
    // An array may hold just the bands that were picked from the files.
    Ok(if is_of_files { given.or(saved) } else { Reading { volume: saved.volume, ..given.clone() } })
}

/// The settings with one spelling for each of the defaults that have two.
fn spelled_out<'a>(settings: &Settings<'a>) -> Settings<'a> {
    Settings {
        blur: Some(settings.blur()),
        min_size: settings.min_size.max(1),
        spacing: settings.spacing.or(Some([1.0; 3])),
        ..settings.clone()
    }
}

/// The innermost name under which two objects first differ, such as `shape` within `criterion`.
fn first_difference<'a>(a: &'a Value, b: &Value) -> Option<&'a str> {
    let (name, own) = a.as_object()?.iter().find(|(name, own)| b.get(name).is_some_and(|other| other != *own))?;
    let is_of_criterion = matches!(name.as_str(), "criterion" | "baatz");
    Some(first_difference(own, &b[name]).filter(|_| is_of_criterion).unwrap_or(name))
}

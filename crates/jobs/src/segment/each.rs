//! One job for each of many pictures.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;
use vqseg_io::raster::PICTURE_ENDINGS;
use vqseg_io::{Cause, Notice, extension};

use super::job::check;
use super::options::Files;
use super::steps::finish;
use super::{AtHand, Job, Options, Summary};
use crate::names::{NAME, has_name, make_folders, named_after};
use crate::{Context, Error, Phase, Result};

/// The options of the job for one input.
fn for_one(shared: &Options, input: &Path) -> Options {
    // The command as it was typed would run all the pictures.
    let mut options = Options { command: Vec::new(), ..shared.clone() };
    let Files { scene, layers, written } = options.files();
    *scene = vec![input.into()];
    layers.into_iter().chain(written).for_each(|path| *path = named_after(path, input));
    options
}

/// Segments each input on its own, on all threads. A folder stands for the pictures in it. `{name}` in the name of any
/// other file stands for the input's.
pub fn run_each(options: &Options, context: &Context) -> Result<Vec<(PathBuf, Summary)>> {
    if let Some(path) = options.files_written().iter().find(|path| !has_name(path)) {
        return Err(Error::usage(format!("needs {NAME} too, since there is one job for each input")).at(path));
    }
    let inputs = options.inputs.iter().map(|input| pictures(input, context)).collect::<Result<Vec<_>>>()?.concat();
    let shared = Options { inputs: Vec::new(), ..options.clone() };
    let jobs: Vec<Options> = inputs.iter().map(|input| for_one(&shared, input)).collect();
    let [written, read] =
        [Options::files_written, Options::files_read].map(|files| jobs.iter().flat_map(files).collect::<Vec<_>>());
    jobs.iter().take(1).try_for_each(|first| check(first, None))?;
    make_folders(&written)?;
    context.outputs.check(&written, &read)?;

    let progress = context.progress("Segmenting");
    let next = AtomicUsize::new(0);
    // With one task for each thread, no more pictures than threads are in memory at once.
    let work_through = |_| {
        let mut done = Vec::new();
        loop {
            let index = next.fetch_add(1, Ordering::Relaxed);
            let Some(job) = jobs.get(index) else { return done };
            let own = context.silent();
            let is_stopped = progress(index as f64 / jobs.len() as f64).is_break();
            let result = if is_stopped {
                Err(seg_core::Error::Interrupted.into())
            } else {
                Job::checked(job, AtHand::default(), &own).and_then(|job| finish(&job))
            };
            if result.is_err() {
                next.store(jobs.len(), Ordering::Relaxed);
            }
            done.push((index, own.notices(), result));
        }
    };
    context.deliver(|| {
        let threads = (0..rayon::current_num_threads()).into_par_iter();
        let mut done: Vec<_> = context.timed(Phase::Compute, || threads.flat_map_iter(work_through).collect());
        done.sort_by_key(|&(index, ..)| index);
        let mut summaries = Vec::new();
        for (input, (_, notices, result)) in inputs.iter().zip(done) {
            for notice in notices {
                let is_named = notice.text.starts_with(&*input.to_string_lossy());
                context.notice(if is_named { notice } else { notice.at(input) });
            }
            summaries.push((input.clone(), result?));
        }
        Ok(summaries)
    })
}

/// A file itself, or a folder's pictures in order of name.
fn pictures(input: &Path, context: &Context) -> Result<Vec<PathBuf>> {
    if !input.is_dir() {
        return Ok(vec![input.into()]);
    }
    let listed = input.read_dir().and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut paths: Vec<PathBuf> = listed.map_err(|error| Cause::Io(error).at(input))?;
    let is_hidden = |path: &Path| path.file_name().unwrap_or_default().to_string_lossy().starts_with('.');
    let is_picture = |ending: &str| ending == "npy" || PICTURE_ENDINGS.contains(&ending);
    paths.retain(|path| path.is_file() && !is_hidden(path));
    paths.sort();
    let (pictures, others): (Vec<_>, Vec<_>) = paths.into_iter().partition(|path| is_picture(&extension(path)));
    if pictures.is_empty() {
        return Err(Error::unsuitable("holds no pictures").at(input));
    }
    let endings: BTreeSet<String> = others.iter().map(|path| format!(".{}", extension(path))).collect();
    if !endings.is_empty() {
        let endings = Vec::from_iter(endings).join(", ");
        context.notice(
            Notice::new(format!("files that end in {endings} are left out; list any that are pictures")).at(input),
        );
    }
    Ok(pictures)
}

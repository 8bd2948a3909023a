//! The docs agree with the command. With `UPDATE_DOCS=1`, these tests rewrite what differs.

use std::path::{Path, PathBuf};

use crate::scratch::{Scratch, root};

const OUTPUT: &str = "```text\n";

fn read(page: &Path) -> String {
    std::fs::read_to_string(page).unwrap_or_default().replace("\r\n", "\n")
}

fn pages() -> Vec<PathBuf> {
    let all = [root(), root().join("docs"), root().join("datasets")]
        .into_iter()
        .flat_map(|folder| folder.read_dir().unwrap());
    all.map(|entry| entry.unwrap().path())
        .filter(|page| page.extension().is_some_and(|ending| ending == "md"))
        .collect()
}

/// Figures may differ by this share between processors, since a codebook is searched for in f32.
const TOLERANCE: f64 = 0.02;

fn agree(shown: &str, printed: &str) -> bool {
    match [shown, printed].map(|word| word.trim_end_matches([',', ':']).parse::<f64>()) {
        [Ok(shown), Ok(printed)] => (shown - printed).abs() <= TOLERANCE * printed.abs(),
        _ => false,
    }
}

fn check(page: &Path, expected: &str) {
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(page, expected).unwrap();
    }
    let text = read(page);
    for (shown, printed) in text.split_whitespace().zip(expected.split_whitespace()) {
        assert!(shown == printed || agree(shown, printed), "{} shows {shown} for {printed}", page.display());
    }
    assert_eq!(text.split_whitespace().count(), expected.split_whitespace().count(), "{}", page.display());
}

#[test]
fn every_command_runs_and_prints_what_the_page_shows() {
    let mut commands = 0;
    for page in pages() {
        let scratch = Scratch::new();
        let mut blocks: Vec<String> = read(&page).split("```sh\n").map(String::from).collect();
        for block in &mut blocks[1..] {
            let (script, after) = block.split_once("```\n").unwrap();
            let mut printed = String::new();
            for line in script.replace("\\\n", "").lines() {
                let Some(line) = line.strip_prefix("vqseg ") else { continue };
                let output = scratch.run(line.replace("datasets/samples/", "").split(" > ").next().unwrap());
                assert!(output.status.success(), "{line}: {}", String::from_utf8_lossy(&output.stderr));
                printed += &String::from_utf8_lossy(&output.stdout);
                commands += 1;
            }
            if let Some((_, rest)) = after.strip_prefix(OUTPUT).and_then(|shown| shown.split_once("```\n")) {
                *block = format!("{script}```\n{OUTPUT}{printed}```\n{rest}");
            }
        }
        if blocks.len() > 1 {
            check(&page, &blocks.join("```sh\n"));
        }
    }
    assert!(commands > 25);
}

#[test]
fn the_page_of_options_is_the_help() {
    let scratch = Scratch::new();
    let mut page = "# Options\n\nThis is what `vqseg COMMAND --help` prints.\n".to_owned();
    for (index, command) in ["segment", "train", "assign", "palette", "compress", "decompress"].into_iter().enumerate()
    {
        let help = String::from_utf8(scratch.run(&format!("{command} --help")).stdout).unwrap().replace(".exe", "");
        // The general options are the same for every command, so they are listed once.
        let sections = help.trim_end().split("\n\n").filter(|section| index == 0 || !section.starts_with("General:"));
        page += &format!("\n## vqseg {command}\n\n{OUTPUT}{}\n```\n", sections.collect::<Vec<_>>().join("\n\n"));
    }
    check(&root().join("docs/options.md"), &page);
}

#[test]
fn every_link_leads_somewhere() {
    let anchor = |heading: &str| heading.trim_start_matches(['#', ' ']).to_lowercase().replace(' ', "-");
    for page in pages() {
        for link in read(&page).split("](").skip(1).map(|rest| rest.split(')').next().unwrap()) {
            let (file, place) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            let has_place = || read(&target).lines().any(|line| line.starts_with('#') && anchor(line) == place);
            assert!(target.exists() && (place.is_empty() || has_place()), "{}: {link}", page.display());
        }
    }
}

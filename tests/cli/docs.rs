//! Every `vqseg` command in the docs runs, in the order of its page.

use crate::scratch::{Scratch, root};

#[test]
fn every_command_runs() {
    let pages =
        root().join("docs").read_dir().unwrap().map(|entry| entry.unwrap().path()).chain([root().join("README.md")]);
    let mut commands = 0;
    for page in pages.filter(|page| page.extension().is_some_and(|ending| ending == "md")) {
        let (scratch, text) = (Scratch::new(), std::fs::read_to_string(&page).unwrap().replace("\\\n", ""));
        for line in text.split("```sh\n").skip(1).flat_map(|rest| rest.split("```").next().unwrap().lines()) {
            let Some(line) = line.strip_prefix("vqseg ").or(line.strip_prefix("cargo run --release -- ")) else {
                continue;
            };
            let output = scratch.run(line.replace("datasets/samples/", "").split(" > ").next().unwrap());
            assert!(output.status.success(), "{}: {line}: {}", page.display(), String::from_utf8_lossy(&output.stderr));
            commands += 1;
        }
    }
    assert!(commands > 15);
}

//! Whatever happens to a job, the old outputs stay whole or the new ones do.
#![cfg(unix)]

use std::io::Write;
use std::process::{Child, ChildStdin, Command, Stdio};

use crate::scratch::Scratch;

/// `assign` streams, so an open pipe holds it in the middle of writing. `shell` runs before it.
fn held_while_writing(scratch: &Scratch, shell: &str) -> (Child, ChildStdin) {
    scratch.write("codebook.csv", "1\n2\n");
    scratch.write("labels.csv", "old");
    let before = scratch.files();
    let script = format!("{shell} exec \"$0\" assign /dev/stdin --codebook codebook.csv -o labels.csv -f -q");
    let mut command = Command::new("sh");
    command.args(["-c", &script, env!("CARGO_BIN_EXE_vqseg")]).current_dir(scratch.path(""));
    let mut child = command.stdin(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let mut pipe = child.stdin.take().unwrap();
    pipe.write_all("1.000000000000000000000000000000\n".repeat(300_000).as_bytes()).unwrap();
    assert_ne!(scratch.files(), before);
    (child, pipe)
}

fn signal(child: &Child, name: &str) {
    assert!(Command::new("sh").args(["-c", &format!("kill -{name} {}", child.id())]).status().unwrap().success());
}

fn hidden(scratch: &Scratch) -> usize {
    scratch.files().iter().filter(|name| name.starts_with('.')).count()
}

#[test]
fn a_signal_leaves_the_old_output_and_nothing_else() {
    for name in ["INT", "TERM", "HUP"] {
        let scratch = Scratch::new();
        let (mut child, _pipe) = held_while_writing(&scratch, "");
        signal(&child, name);
        let status = child.wait().unwrap();
        assert_eq!((status.code(), scratch.read("labels.csv"), hidden(&scratch)), (Some(130), b"old".into(), 0));
    }
}

#[test]
fn a_signal_that_was_ignored_stays_ignored() {
    let scratch = Scratch::new();
    let (mut child, pipe) = held_while_writing(&scratch, "trap '' HUP INT;");
    ["HUP", "INT"].iter().for_each(|name| signal(&child, name));
    drop(pipe);
    assert!(child.wait().unwrap().success());
    assert_eq!(scratch.read("labels.csv").len(), 2 * 300_000);
}

#[test]
fn a_later_run_clears_what_a_killed_one_left_but_not_a_live_ones_folder() {
    let scratch = Scratch::new();
    let (mut child, _pipe) = held_while_writing(&scratch, "");
    scratch.json("segment cat.png -n 3 -o out.npy");
    assert_eq!(hidden(&scratch), 1);
    child.kill().unwrap();
    child.wait().unwrap();
    scratch.json("segment cat.png -n 3 -o out.npy");
    assert_eq!(hidden(&scratch), 0);
}

#[test]
fn an_input_that_is_cut_short_meanwhile_is_named() {
    let scratch = Scratch::new();
    scratch.save("more.npy", &ndarray::Array2::<f64>::ones((100_000, 1)));
    scratch.write("labels.csv", "old");
    let mut command = Command::new(env!("CARGO_BIN_EXE_vqseg"));
    command.args("train more.npy /dev/stdin -k 1 --labels labels.csv -f -q".split(' ')).current_dir(scratch.path(""));
    let mut child = command.stdin(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let mut pipe = child.stdin.take().unwrap();
    // The pipe takes this only once the file before it is mapped.
    pipe.write_all("1.5\n".repeat(300_000).as_bytes()).unwrap();
    std::fs::File::options().write(true).open(scratch.path("more.npy")).unwrap().set_len(4096).unwrap();
    drop(pipe);
    let output = child.wait_with_output().unwrap();
    assert!(String::from_utf8_lossy(&output.stderr).starts_with("error: more.npy: was cut short"));
    assert_eq!((output.status.code(), scratch.read("labels.csv"), hidden(&scratch)), (Some(1), b"old".into(), 0));
}

#[test]
fn a_link_is_followed_even_if_it_dangles() {
    let scratch = Scratch::new();
    std::os::unix::fs::symlink("real.npy", scratch.path("link.npy")).unwrap();
    for _ in 0..2 {
        scratch.json("segment cat.png -n 3 -o link.npy");
        assert!(scratch.path("link.npy").is_symlink() && scratch.path("real.npy").is_file());
    }
}

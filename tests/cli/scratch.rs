//! A folder with the samples in it, in which to run commands.

use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use ndarray::{Array, Dimension};
use ndarray_npy::{ReadableElement, WritableElement};

pub fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

pub struct Scratch(tempfile::TempDir);

impl Scratch {
    pub fn new() -> Self {
        let scratch = Self(tempfile::tempdir().unwrap());
        for sample in root().join("datasets/samples").read_dir().unwrap().map(Result::unwrap) {
            std::fs::copy(sample.path(), scratch.path(sample.file_name().to_str().unwrap())).unwrap();
        }
        scratch
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn files(&self) -> Vec<String> {
        let mut names: Vec<String> =
            self.0.path().read_dir().unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        std::fs::write(self.path(name), bytes).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(name)).unwrap()
    }

    pub fn save<T: WritableElement, D: Dimension>(&self, name: &str, array: &Array<T, D>) {
        ndarray_npy::write_npy(self.path(name), array).unwrap();
    }

    pub fn load<T: ReadableElement, D: Dimension>(&self, name: &str) -> Array<T, D> {
        ndarray_npy::read_npy(self.path(name)).unwrap()
    }

    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_vqseg"));
        command.args(shlex::split(line).unwrap()).current_dir(self.0.path());
        command
    }

    pub fn run(&self, line: &str) -> Output {
        self.command(line).output().unwrap()
    }

    /// The summary of a command that must succeed.
    #[track_caller]
    pub fn json(&self, line: &str) -> serde_json::Value {
        let output = self.run(&format!("{line} --json --overwrite"));
        assert!(output.status.success(), "{line}: {}", String::from_utf8_lossy(&output.stderr));
        serde_json::from_slice(&output.stdout).unwrap()
    }

    /// Checks that a command fails in one line that holds `cause`, and leaves no file behind.
    #[track_caller]
    pub fn refuses(&self, line: &str, cause: &str) {
        let (before, output) = (self.files(), self.run(&format!("{line} --quiet")));
        let message = String::from_utf8_lossy(&output.stderr);
        assert_eq!((output.status.code(), message.lines().count()), (Some(1), 1), "{line}: {message}");
        assert!(message.contains(cause), "{line}: {message}");
        assert_eq!(self.files(), before);
    }

    /// What a user sees of some commands.
    pub fn transcript(&self, lines: &[&str]) -> String {
        let show = |line: &&str| {
            let Output { status, stdout, stderr } = self.run(line);
            format!(
                "$ vqseg {line}\n{}[exit {}]\n",
                String::from_utf8_lossy(&[stderr, stdout].concat()),
                status.code().unwrap()
            )
        };
        lines.iter().map(show).collect::<Vec<_>>().join("\n")
    }
}

//! The command line, run as users run it.

mod engines;
mod export;
mod gallery;
mod limits;
mod logic;
mod manual;
mod models;
mod paths;
mod repl;
mod sampling;
mod sweeps;

use std::path::{Path, PathBuf};
use std::process::Command;

/// What a command did.
struct Ran {
    status: Option<i32>,
    out: String,
    errors: String,
}

impl Ran {
    #[track_caller]
    fn results(&self) -> Vec<serde_json::Value> {
        let whole: serde_json::Value = serde_json::from_str(&self.out).expect(&self.out);
        whole["results"].as_array().expect(&self.out).clone()
    }
}

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

fn surely(folder: &Path, arguments: &[&str]) -> Ran {
    let output = Command::new(env!("CARGO_BIN_EXE_surely")).current_dir(folder).args(arguments).output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Ran { status: output.status.code(), out: text(output.stdout), errors: text(output.stderr) }
}

/// A fresh folder with one file in it.
fn folder_with(name: &str, content: &str) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join(name), content).unwrap();
    folder
}

//! What the end-to-end tests share: running `cwsr`, scratch directories, and kernel trees.

use std::ffi::OsStr;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::{env, fs, thread};

use tempfile::TempDir;

/// Where a kernel tree keeps the handlers.
pub const AMDKFD: &str = "drivers/gpu/drm/amd/amdkfd";
pub const HEADER: &str = "cwsr_trap_handler.h";
pub const GFX12_SOURCE: &str = "cwsr_trap_handler_gfx12.asm";

/// The program under test.
pub const PROGRAM: &str = env!("CARGO_BIN_EXE_cwsr");

/// A file or directory of this repository.
pub fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// The files of a directory of this repository, in order. There must be some.
pub fn fixtures(directory: &str) -> Vec<PathBuf> {
    let entries = fs::read_dir(repository(directory)).unwrap();
    let mut paths: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
    assert!(!paths.is_empty(), "{directory} is empty");
    paths.sort();
    paths
}

/// The directory that holds a tree under the name of each kernel version.
pub fn kernels() -> PathBuf {
    required("CWSR_KERNELS")
}

/// The tree of a kernel version, such as `7.3`. It must not be changed: see [`Sandbox::copy_kernel`].
pub fn kernel(version: &str) -> PathBuf {
    let tree = kernels().join(version);
    assert!(
        tree.is_dir(),
        "{} is missing; run `cargo xtask kernels`",
        tree.display()
    );
    tree
}

/// The dynamic-VGPR patch, which applies to Linux 7.3.
pub fn dvgpr_patch() -> PathBuf {
    required("CWSR_PATCH")
}

/// ROCr's `libhsa-runtime64.so`. The name of a test that needs it has `with_rocr` in it.
pub fn rocr() -> PathBuf {
    required("CWSR_ROCR")
}

/// The part of the dynamic-VGPR patch that is for one file.
pub fn dvgpr_patch_for(file: &str) -> String {
    let patch = fs::read_to_string(dvgpr_patch()).unwrap();
    let is_for_file = |part: &&str| part.lines().next().is_some_and(|line| line.ends_with(file));
    format!(
        "diff --git {}",
        patch.split("diff --git ").find(is_for_file).unwrap()
    )
}

fn required(variable: &str) -> PathBuf {
    let value = env::var_os(variable);
    value
        .unwrap_or_else(|| panic!("{variable} is not set; run `cargo xtask conformance`"))
        .into()
}

/// A temporary directory in which commands run, so that they print short and stable paths.
pub struct Sandbox(Arc<TempDir>);

impl Sandbox {
    pub fn new() -> Self {
        // Every test then also shows that a blank in a path does no harm.
        let directory = tempfile::Builder::new().prefix("cwsr test ").tempdir();
        Self(Arc::new(directory.unwrap()))
    }

    /// A sandbox whose `linux` is `tests/data/tree`: two small arrays that match their source.
    pub fn with_small_tree() -> Self {
        let sandbox = Self::new();
        sandbox.copy_files(&repository("tests/data/tree"), &in_tree(""));
        sandbox
    }

    /// A sandbox that holds the files of `tests/data/tree` directly.
    pub fn in_small_tree() -> Self {
        let sandbox = Self::new();
        sandbox.copy_files(&repository("tests/data/tree"), ".");
        sandbox
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
    }

    pub fn bytes(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap_or_else(|error| panic!("{name}: {error}"))
    }

    pub fn text(&self, name: &str) -> String {
        String::from_utf8(self.bytes(name)).unwrap()
    }

    /// Replaces the first `old` in a file, which must have one.
    #[track_caller]
    pub fn edit(&self, name: &str, old: &str, new: &str) {
        let text = self.text(name);
        assert!(text.contains(old), "{name} has no {old:?}");
        self.write(name, text.replacen(old, new, 1));
    }

    /// Copies the files of a directory, but not its subdirectories.
    pub fn copy_files(&self, from: &Path, to: &str) {
        for entry in fs::read_dir(from).unwrap() {
            let path = entry.unwrap().path();
            if path.is_file() {
                let name = path.file_name().unwrap().to_str().unwrap();
                self.write(&format!("{to}/{name}"), fs::read(&path).unwrap());
            }
        }
    }

    /// Copies a kernel version's tree to `linux`. Its files are then at [`in_tree`].
    pub fn copy_kernel(&self, version: &str) {
        self.copy_files(&kernel(version).join(AMDKFD), &in_tree(""));
    }

    /// Applies a patch to `linux` with git, which shares no code with `cwsr --patch`.
    #[track_caller]
    pub fn apply(&self, patch: &str) {
        self.program("git", "-C linux apply -")
            .stdin(patch)
            .exits(0);
    }

    /// Runs git in `linux`, where it must succeed, and returns what it prints.
    #[track_caller]
    pub fn git(&self, arguments: &str) -> String {
        self.program("git", &format!("-C linux {arguments}"))
            .exits(0)
            .stdout
    }

    /// Commits all of `linux`, which becomes a repository if it is none.
    pub fn commit(&self, subject: &str) {
        for arguments in [
            "init -q -b main",
            "add -A",
            &format!("commit -q --allow-empty -m {subject}"),
        ] {
            self.git(arguments);
        }
    }

    /// `cwsr` with arguments that are separated by blanks.
    pub fn cwsr(&self, arguments: &str) -> Run {
        self.program(PROGRAM, arguments)
    }

    /// Any program, with arguments that are separated by blanks.
    pub fn program(&self, program: impl AsRef<OsStr>, arguments: &str) -> Run {
        let mut command = Command::new(program);
        command
            .args(arguments.split_whitespace())
            .current_dir(self.0.path());
        for variable in [
            "NO_COLOR",
            "CLICOLOR",
            "CLICOLOR_FORCE",
            "GIT_DIR",
            "GIT_WORK_TREE",
        ] {
            command.env_remove(variable);
        }
        // Whoever runs the tests may have any settings for git, or none.
        command.envs(
            ["GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM"].map(|name| (name, self.path("no-config"))),
        );
        command.envs(
            [
                "GIT_AUTHOR_NAME",
                "GIT_AUTHOR_EMAIL",
                "GIT_COMMITTER_NAME",
                "GIT_COMMITTER_EMAIL",
            ]
            .map(|name| (name, "test")),
        );
        Run {
            command,
            input: Vec::new(),
            _directory: self.0.clone(),
        }
    }
}

/// The name in a [`Sandbox`] of a file of `amdkfd` in the tree `linux`.
pub fn in_tree(file: &str) -> String {
    format!("linux/{AMDKFD}/{file}")
}

/// A command that has yet to run.
#[must_use]
pub struct Run {
    pub command: Command,
    input: Vec<u8>,
    /// Keeps the directory until the command has run.
    _directory: Arc<TempDir>,
}

impl Run {
    /// Adds one argument, which may have blanks.
    pub fn arg(mut self, argument: impl AsRef<OsStr>) -> Self {
        self.command.arg(argument);
        self
    }

    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.command.env(name, value);
        self
    }

    pub fn stdin(mut self, input: impl AsRef<[u8]>) -> Self {
        self.input = input.as_ref().to_vec();
        self
    }

    /// Runs the command to its end, whatever that is.
    pub fn finish(mut self) -> Outcome {
        let command = self
            .command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        let mut child = command
            .spawn()
            .unwrap_or_else(|error| panic!("{command:?}: {error}"));
        let mut pipe = child.stdin.take().unwrap();
        // The command need not read its input.
        thread::spawn(move || pipe.write_all(&self.input));
        let output = child.wait_with_output().unwrap();
        Outcome {
            code: output.status.code(),
            stdout: String::from_utf8_lossy(&output.stdout).into(),
            stderr: String::from_utf8_lossy(&output.stderr).into(),
        }
    }

    /// Runs the command, which must end with this status.
    #[track_caller]
    pub fn exits(self, code: i32) -> Outcome {
        let command = format!("{:?}", self.command);
        let outcome = self.finish();
        assert_eq!(
            outcome.code,
            Some(code),
            "{command}\n{}{}",
            outcome.stdout,
            outcome.stderr
        );
        outcome
    }
}

#[derive(Debug, PartialEq, Eq)]
pub struct Outcome {
    /// `None` if a signal ended the command.
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Outcome {
    /// Asserts that standard output has this text.
    #[track_caller]
    pub fn prints(self, text: &str) -> Self {
        assert!(
            self.stdout.contains(text),
            "no {text:?} in:\n{}",
            self.stdout
        );
        self
    }

    /// Asserts that standard error has this text.
    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(
            self.stderr.contains(text),
            "no {text:?} in:\n{}",
            self.stderr
        );
        self
    }

    /// Asserts that standard error is empty.
    #[track_caller]
    pub fn quietly(self) -> Self {
        assert_eq!(self.stderr, "");
        self
    }

    #[track_caller]
    pub fn json(&self) -> serde_json::Value {
        serde_json::from_str(&self.stdout)
            .unwrap_or_else(|error| panic!("{error}:\n{}", self.stdout))
    }
}

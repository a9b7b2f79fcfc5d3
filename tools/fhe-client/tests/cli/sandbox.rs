//! An empty folder and an empty home to run commands in.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::sync::LazyLock;

use glovebox_circuit::Builder;
use glovebox_server::{Server, Settings};
use glovebox_tfhe::Params;
use glovebox_wire::CircuitFile;
use serde_json::Value;
use tempfile::TempDir;

pub(crate) const A_IS_RICHER: &str = "a_richer = true\nb_richer = false\nequal = false\n";

pub(crate) fn workspace() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

/// Every file below a folder, however deep, in order.
pub(crate) fn files_in(top: &Path) -> Vec<PathBuf> {
    let (mut folders, mut files) = (vec![top.to_owned()], Vec::new());
    while let Some(folder) = folders.pop() {
        for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
            if path.is_dir() {
                folders.push(path);
            } else {
                files.push(path.strip_prefix(top).unwrap().to_owned());
            }
        }
    }
    files.sort();
    files
}

pub(crate) struct Sandbox(TempDir);

impl Sandbox {
    pub(crate) fn empty() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// With `keys/`, and the `circuit`, `job` and `result` of `millionaire a=2 b=1`. These are made
    /// once, by the commands themselves, and copied.
    pub(crate) fn with_result() -> Self {
        static FILES: LazyLock<Vec<(PathBuf, Vec<u8>, fs::Permissions)>> = LazyLock::new(|| {
            let sandbox = Sandbox::empty();
            sandbox.ok("keygen --keys keys");
            sandbox.ok("compile millionaire --optimize size -o circuit");
            sandbox.ok("encrypt circuit a=2 b=1 --keys keys -o job");
            sandbox.ok("submit job --local --keys keys -o result");
            let entry = |name: PathBuf| {
                let permissions = sandbox.path(&name).metadata().unwrap().permissions();
                (name.clone(), sandbox.read(name), permissions)
            };
            sandbox.files().into_iter().map(entry).collect()
        });
        let sandbox = Self::empty();
        for (name, bytes, permissions) in &*FILES {
            sandbox.write(name, bytes);
            fs::set_permissions(sandbox.path(name), permissions.clone()).unwrap();
        }
        sandbox
    }

    pub(crate) fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(name)
    }

    pub(crate) fn read(&self, name: impl AsRef<Path>) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    pub(crate) fn write(&self, name: impl AsRef<Path>, bytes: impl AsRef<[u8]>) {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }

    pub(crate) fn write_circuit(&self, name: &str, build: impl FnOnce(&mut Builder)) {
        let mut builder = Builder::new(Params::DEFAULT.budget());
        build(&mut builder);
        self.write(name, CircuitFile::new(builder.finish().unwrap()).to_bytes());
    }

    pub(crate) fn files(&self) -> Vec<PathBuf> {
        files_in(self.0.path())
    }

    /// A server with one thread, whose certificate is in the file `pin`.
    pub(crate) fn server(&self, pin: &str, adjust: impl FnOnce(&mut Settings)) -> (Server, String) {
        let mut settings = Settings::local();
        settings.threads = 1.try_into().unwrap();
        adjust(&mut settings);
        let server = Server::start(settings).unwrap();
        self.write(pin, server.certificate().to_pem());
        let url = format!("https://{}", server.address());
        (server, url)
    }

    /// `line` holds the arguments, quoted as for a shell.
    pub(crate) fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_fhe-client"));
        command.args(shlex::split(line).unwrap()).current_dir(&self.0);
        command.env("HOME", self.path("home")).env("APPDATA", self.path("home")).env_remove("XDG_DATA_HOME");
        command.env("NO_COLOR", "1").stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    pub(crate) fn run(&self, line: &str) -> Outcome {
        Outcome::new(line, self.command(line).output().unwrap())
    }

    pub(crate) fn run_with_input(&self, line: &str, input: &[u8]) -> Outcome {
        let mut child = self.command(line).stdin(Stdio::piped()).spawn().unwrap();
        let mut stdin = child.stdin.take().unwrap();
        std::thread::scope(|scope| {
            // A command that fails early closes the pipe, and its outcome tells the rest.
            scope.spawn(move || stdin.write_all(input).is_ok());
            Outcome::new(line, child.wait_with_output().unwrap())
        })
    }

    #[track_caller]
    pub(crate) fn ok(&self, line: &str) -> Outcome {
        self.run(line).exits(0)
    }

    /// The command must exit with `status`, name the `cause`, and give no answer.
    #[track_caller]
    pub(crate) fn fails(&self, line: &str, status: i32, cause: &str) -> Outcome {
        self.run(line).exits(status).says(cause).prints("")
    }
}

pub(crate) struct Outcome {
    line: String,
    pub(crate) status: Option<i32>,
    pub(crate) bytes: Vec<u8>,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

impl Outcome {
    pub(crate) fn new(line: &str, output: Output) -> Self {
        let [stdout, stderr] =
            [&output.stdout, &output.stderr].map(|text| String::from_utf8_lossy(text).into());
        Self { line: line.into(), status: output.status.code(), bytes: output.stdout, stdout, stderr }
    }

    #[track_caller]
    fn holds(self, holds: bool, expected: &str) -> Self {
        let Self { line, status, stdout, stderr, .. } = &self;
        assert!(holds, "expected {expected}\n$ fhe-client {line}\n{stdout}{stderr}(exit {status:?})");
        self
    }

    #[track_caller]
    pub(crate) fn exits(self, status: i32) -> Self {
        let holds = self.status == Some(status) && !self.stderr.contains("panicked");
        self.holds(holds, &format!("exit {status}"))
    }

    /// All of standard output.
    #[track_caller]
    pub(crate) fn prints(self, stdout: &str) -> Self {
        let holds = self.stdout == stdout;
        self.holds(holds, &format!("the output {stdout:?}"))
    }

    /// Some of standard error.
    #[track_caller]
    pub(crate) fn says(self, pattern: &str) -> Self {
        let holds = matches(&self.stderr, &format!("...{pattern}..."));
        self.holds(holds, &format!("the message {pattern:?}"))
    }

    pub(crate) fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap()
    }
}

/// Whether `text` is `pattern`, in which three dots stand for anything.
pub(crate) fn matches(text: &str, pattern: &str) -> bool {
    match pattern.split_once("...") {
        None => text == pattern,
        Some((start, rest)) => text.strip_prefix(start).is_some_and(|text| {
            (0..=text.len()).filter_map(|at| text.get(at..)).any(|tail| matches(tail, rest))
        }),
    }
}

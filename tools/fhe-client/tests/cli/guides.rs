//! The commands in the README, the guides and the help, run as they are written.
//!
//! A page runs from top to bottom in one empty folder, with the example programs at hand. In a `console`
//! block, `$ cat FILE` writes the lines below it, and so does a `rust` block that starts `// FILE.rs`.
//! The lines below any other command must appear in its output, where `...` stands for anything, and it
//! must succeed unless one of them starts with `error`. `$ fhe-server … &` or `$ fhe-aggregator … &`
//! starts one inside the test, on a free port that takes the place of its address for the rest of the page.
//! Commands in other blocks need a server or hardware, so only their options are checked.

use std::fs;
use std::path::PathBuf;

use glovebox_attest::Policy;
use glovebox_server::{Command, Server};

use crate::sandbox::{Sandbox, matches, workspace};

fn pages() -> Vec<(PathBuf, String)> {
    let entries = ["", "docs"].into_iter().flat_map(|folder| fs::read_dir(workspace().join(folder)).unwrap());
    let pages = entries.map(|entry| entry.unwrap().path());
    let pages = pages.filter(|page| page.extension().is_some_and(|extension| extension == "md"));
    pages.map(|page| (page.clone(), fs::read_to_string(page).unwrap())).collect()
}

/// Each fenced block's language and text, with continued lines joined.
fn blocks(page: &str) -> impl Iterator<Item = (&str, String)> {
    let fenced = page.split("```").skip(1).step_by(2).filter_map(|block| block.split_once('\n'));
    fenced.map(|(language, text)| (language, text.replace("\\\n", " ")))
}

/// The arguments, if this is a call of the client.
fn arguments(command: &str) -> Option<&str> {
    let names = ["fhe-client ", "cargo run --release -- ", "cargo run -- "];
    names.into_iter().find_map(|name| command.trim().strip_prefix(name))
}

/// Returns the address that the options name, and the server.
fn start_server(sandbox: &Sandbox, line: &str) -> (String, Server) {
    let words = shlex::split(line).unwrap();
    let (command, data) = match words[0].as_str() {
        "fhe-server" => (Command::parse(&words[1..]).unwrap(), None),
        "fhe-aggregator" => {
            glovebox_aggregator::parse(&words[1..]).map(|(it, data)| (it, Some(data))).unwrap()
        }
        other => panic!("{other} is no server"),
    };
    let Command::Serve(mut settings) = command else { panic!("{line}") };
    if let Some(data) = data {
        *settings = glovebox_aggregator::mount(*settings, &sandbox.path(data)).unwrap();
    }
    let written = std::mem::replace(&mut settings.listen, "127.0.0.1:0".into());
    (settings.cert_out, settings.quiet) = (settings.cert_out.map(|file| sandbox.path(file)), true);
    (written, Server::start(*settings).unwrap())
}

/// Runs a transcript, and returns the number of the client's commands in it.
fn replay(sandbox: &Sandbox, servers: &mut Vec<(String, Server)>, transcript: &str) -> usize {
    let mut ran = 0;
    for step in format!("\n{transcript}").split("\n$ ").skip(1) {
        let step = servers
            .iter()
            .fold(step.to_owned(), |step, (written, server)| step.replace(written, &server.address()));
        let (command, below) = step.split_once('\n').unwrap_or((&step, ""));
        if let Some(file) = command.strip_prefix("cat ") {
            sandbox.write(file, format!("{}\n", below.trim_end()));
        } else if let Some(line) = command.strip_suffix('&') {
            servers.push(start_server(sandbox, line));
        }
        let Some(stages) = command.split(" | ").map(arguments).collect::<Option<Vec<_>>>() else { continue };
        let (last, earlier) = stages.split_last().unwrap();
        let input = earlier
            .iter()
            .fold(Vec::new(), |input, line| sandbox.run_with_input(line, &input).exits(0).bytes);
        let outcome = sandbox.run_with_input(last, &input);

        let output = outcome.stderr + &outcome.stdout;
        let should_fail = below.lines().any(|line| line.starts_with("error"));
        assert!(
            matches!((should_fail, outcome.status), (false, Some(0)) | (true, Some(1..=3))),
            "$ {command}\n{output}"
        );
        let mut lines = output.lines();
        for expected in below.lines().map(str::trim_end).filter(|line| !["", "..."].contains(line)) {
            assert!(
                lines.any(|line| matches(line.trim_end(), expected)),
                "$ {command}\n{output}lacks: {expected}"
            );
        }
        ran += 1;
    }
    ran
}

#[test]
fn transcripts_are_true() {
    let examples = Vec::from_iter(fs::read_dir(workspace().join("examples")).into_iter().flatten().flatten());
    let mut ran = 0;
    for (path, page) in pages() {
        println!("{}", path.display());
        let (sandbox, mut servers) = (Sandbox::empty(), Vec::new());
        for example in examples.iter().filter(|example| example.path().is_file()) {
            sandbox.write(
                PathBuf::from("examples").join(example.file_name()),
                fs::read(example.path()).unwrap(),
            );
        }
        for (language, text) in blocks(&page) {
            let file = text.lines().next().and_then(|line| line.strip_prefix("// "));
            match (language, file) {
                ("rust", Some(file)) if file.ends_with(".rs") => sandbox.write(file, &text),
                ("console", _) => ran += replay(&sandbox, &mut servers, &text),
                _ => {}
            }
        }
    }
    assert!(ran >= 8, "only {ran} commands were found");
}

#[test]
fn commands_that_cannot_run_here_use_real_options() {
    let (sandbox, mut checked) = (Sandbox::empty(), 0);
    for (path, page) in pages() {
        let texts = Vec::from_iter(
            blocks(&page).filter(|(language, _)| *language != "console").map(|(_, text)| text),
        );
        for line in texts
            .iter()
            .flat_map(|text| text.lines())
            .filter_map(|line| arguments(line.trim_start_matches("$ ")))
        {
            // The parser stops at the first unknown word, so it reaches --help only if there is none.
            let line = line.split(['#', '|', '>']).next().unwrap();
            let outcome = sandbox.run(&format!("{line} --help"));
            assert_eq!(outcome.status, Some(0), "{}: {line}\n{}", path.display(), outcome.stderr);
            checked += 1;
        }
    }
    assert!(checked > 0);
}

#[test]
fn the_help_ends_with_an_example_that_works() {
    let sandbox = Sandbox::empty();
    let help = sandbox.ok("--help").stdout;
    let example = help.split_once("Example:").unwrap().1.lines().filter_map(|line| line.strip_prefix("    "));
    assert_eq!(replay(&sandbox, &mut Vec::new(), &Vec::from_iter(example).join("\n")), 5);
}

/// Each promised command, with one of its options or arguments.
fn promised() -> Vec<(String, String)> {
    let list = fs::read_to_string(workspace().join("interfaces/flags.txt")).unwrap();
    let entries = list.lines().map(|line| line.trim_end_matches(" VALUE").split_once(": ").unwrap());
    entries.map(|(command, option)| (command.into(), option.into())).collect()
}

#[test]
fn the_manual_names_every_command_and_option() {
    let manual = String::from_iter(pages().into_iter().map(|(_, page)| page));
    let is_named = |name: &str| manual.contains(&format!("`{name}")) || manual.contains(&format!(" {name}"));
    for (command, option) in promised() {
        assert!(is_named(command.trim_start_matches("fhe-client ")), "{command}");
        // The server's limits are listed by name, and `-o` is how the manual writes `--output`.
        let is_covered = !option.starts_with("--")
            || option == "--output"
            || manual.contains(&format!("`{}`", &option[2..]));
        assert!(is_covered || is_named(&option), "{command} {option}");
    }
}

#[test]
fn the_other_programs_are_given_real_options() {
    let (promised, mut checked) = (promised(), 0);
    for (path, page) in pages() {
        let page = page.replace("\\\n", " ").replace("--package glovebox-simulator --", "fhe-simulator");
        for program in ["fhe-server", "fhe-aggregator", "fhe-runner", "fhe-sign", "fhe-simulator"] {
            let call = format!("{program} ");
            let calls = page.split(&call).skip(1).map(|rest| rest.split(['`', '\n']).next().unwrap());
            for option in calls.flat_map(str::split_whitespace).filter(|word| word.starts_with("--")) {
                assert!(
                    promised.contains(&(program.into(), option.into())),
                    "{}: {program} {option}",
                    path.display()
                );
                checked += 1;
            }
        }
    }
    assert!(checked >= 20, "only {checked} options were found");
}

#[test]
fn the_manuals_policies_are_valid() {
    let texts = pages().into_iter().flat_map(|(_, page)| {
        Vec::from_iter(blocks(&page).filter(|(language, _)| *language == "toml").map(|(_, text)| text))
    });
    let filled =
        texts.map(|text| text.replace("<64 hexadecimal digits from your own build>", &"0".repeat(64)));
    let policies = Vec::from_iter(filled.map(|text| text.parse::<Policy>().unwrap()));
    assert!(!policies.is_empty());
}

#[test]
fn completions_and_man_pages_reach_the_innermost_commands() {
    let sandbox = Sandbox::empty();
    for shell in ["bash", "zsh", "fish"] {
        assert!(sandbox.ok(&format!("completions {shell}")).stdout.contains("min-count"), "{shell}");
    }
    sandbox.ok("man-pages -o man");
    assert!(String::from_utf8(sandbox.read("man/fhe-client-pool-open.1")).unwrap().contains(r"min\-count"));
    sandbox.fails("man-pages -o man", 1, "already exists");
}

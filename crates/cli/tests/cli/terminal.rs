//! Prompts and progress, on a terminal that util-linux's `script` provides.

#![cfg(target_os = "linux")]

use crate::harness::{Folder, KEY, Run, bash, openssl, run};
use std::io::{Read, Write};
use std::process::Child;
use std::{fs, thread, time::Duration};

fn on_terminal(folder: &Folder, line: &str) -> Child {
    let script = format!("SHELL=$BASH TERM=xterm script -qec '{line}' /dev/null");
    bash(folder, &script).spawn().unwrap()
}

/// What the terminal shows. Its input stays open to the end, as a person's would.
fn screen(mut child: Child) -> String {
    let _keyboard = child.stdin.take();
    Run::of(child).text()
}

#[modlane_needs::needs(openssl)]
#[test]
fn a_password_is_asked_for_and_not_shown() {
    let folder = Folder::new();
    folder.write("key", openssl(&["pkcs8", "-topk8", "-in", KEY, "-passout", "pass:sesame"], ""));
    let line = "tty >name; echo hello | modlane sign --key key >signature";
    let mut child = on_terminal(&folder, line);
    let mut shown = Vec::new();
    while !shown.ends_with(b"Password for key: ") {
        shown.push(0);
        child.stdout.as_mut().unwrap().read_exact(shown.last_chunk_mut::<1>().unwrap()).unwrap();
    }
    // The prompt comes a moment before echo is turned off.
    let echo_is_off = || {
        thread::sleep(Duration::from_millis(10));
        bash(&folder, "stty -a -F $(<name) | grep -qw -e -echo").status().unwrap().success()
    };
    assert!((0..1000).any(|_| echo_is_off()));
    child.stdin.as_mut().unwrap().write_all(b"sesame\n").unwrap();
    assert!(!screen(child).contains("sesame"));
    let expected = run(&["sign", "--key", KEY], "hello\n").bytes();
    assert_eq!(fs::read(folder.path("signature")).unwrap(), expected);
}

#[test]
fn progress_is_shown_and_stays_out_of_the_results() {
    let folder = Folder::new();
    let shown = screen(on_terminal(&folder, "modlane keygen --out key"));
    assert!(shown.contains("primes found"), "{shown:?}");
    let shown = screen(on_terminal(&folder, "echo 2 a 65 | modlane modexp >results"));
    assert!(shown.contains("lines in"), "{shown:?}");
    assert_eq!(fs::read(folder.path("results")).unwrap(), b"0e\n");
}

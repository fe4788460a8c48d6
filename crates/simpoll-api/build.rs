//! Builds the web console in `OUT_DIR`, and lists its files for `src/console.rs`.
//!
//! `SIMPOLL_CONSOLE=skip` leaves the console out, and `require` makes a failure to build it an
//! error. By default a failure is a warning, and the binary serves a page that says what to do.

use std::{
    env, fs,
    io::{Error, Result},
    path::{Path, PathBuf},
    process::Command,
};

/// A link to the repository's `console/`. Packaging follows it, so the crate stands alone.
const CONSOLE: &str = "console";
const LOCK_FILE: &str = "package-lock.json";
const SOURCES: [&str; 7] =
    [LOCK_FILE, "package.json", "tsconfig.json", "vite.config.js", "index.html", "public", "src"];

fn main() -> Result<()> {
    println!("cargo::rerun-if-env-changed=SIMPOLL_CONSOLE");
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("Cargo sets it"));
    let files = match env::var("SIMPOLL_CONSOLE").unwrap_or_default().as_str() {
        "skip" => String::new(),
        "require" => build(&out).unwrap_or_else(|error| {
            report("error", "the web console is required and cannot be built", &error)
        }),
        "" => build(&out).unwrap_or_else(|error| {
            // Installing Node often changes this, and then the next build tries again.
            println!("cargo::rerun-if-env-changed=PATH");
            report("warning", "building without the web console", &error)
        }),
        other => report("error", "SIMPOLL_CONSOLE is `skip` or `require`", &Error::other(other)),
    };
    fs::write(out.join("console_files.rs"), format!("&[{files}]"))
}

/// Answers with a Rust pair of URL path and contents for each built file.
fn build(out: &Path) -> Result<String> {
    let (console, workshop) = (Path::new(CONSOLE), out.join(CONSOLE));
    let _ = fs::remove_dir_all(workshop.join("src"));
    let _ = fs::remove_dir_all(workshop.join("public"));
    for source in SOURCES {
        println!("cargo::rerun-if-changed={CONSOLE}/{source}");
        for file in files_under(&console.join(source))? {
            let copy = out.join(&file);
            fs::create_dir_all(copy.parent().expect("it is inside OUT_DIR"))?;
            fs::write(copy, fs::read(file)?)?;
        }
    }

    let (lock, installed) = (fs::read(workshop.join(LOCK_FILE))?, workshop.join("installed.json"));
    if fs::read(&installed).ok().as_ref() != Some(&lock) {
        let _ = fs::remove_file(&installed);
        npm(
            &workshop,
            &["ci", "--omit=dev", "--ignore-scripts", "--no-audit", "--prefer-offline"],
        )?;
        fs::write(installed, lock)?;
    }
    npm(&workshop, &["run", "build"])?;

    let dist = workshop.join("dist");
    let pair = |file: &PathBuf| {
        let path = Path::new("/").join(file.strip_prefix(&dist).expect("it was found there"));
        format!("({path:?}, include_bytes!({file:?})),\n")
    };
    Ok(files_under(&dist)?.iter().map(pair).collect())
}

fn npm(directory: &Path, arguments: &[&str]) -> Result<()> {
    let output =
        (Command::new("npm").args(arguments).current_dir(directory).output()).map_err(|error| {
            Error::other(format!("it needs Node 20.19 or later, with npm ({error})"))
        })?;
    if output.status.success() {
        return Ok(());
    }
    let complaint = String::from_utf8_lossy(&output.stderr);
    Err(Error::other(format!("`npm {}` failed\n{complaint}", arguments.join(" "))))
}

/// Sorted, so that builds are reproducible.
fn files_under(path: &Path) -> Result<Vec<PathBuf>> {
    if !path.is_dir() {
        return Ok(vec![path.into()]);
    }
    let mut files = Vec::new();
    for entry in fs::read_dir(path)? {
        files.extend(files_under(&entry?.path())?);
    }
    files.sort();
    Ok(files)
}

/// Tells Cargo, and answers with an empty list of files.
fn report(level: &str, what: &str, cause: &Error) -> String {
    for line in format!("{what}: {cause}").lines() {
        println!("cargo::{level}={line}");
    }
    String::new()
}

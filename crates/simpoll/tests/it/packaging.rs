//! The tarball and the .deb, as `scripts/package` makes them from the built binary.

use std::process::Command;

use simpoll_testbed::output;
use tempfile::TempDir;

#[test]
fn both_packages_bring_the_program_its_unit_its_manual_and_completions() {
    let folder = TempDir::new().unwrap();
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/../../scripts/package");
    let shell = |line: &str| output(Command::new("bash").args(["-ec", line]).current_dir(&folder));
    // Without its symbols, the debug build is packed in a fraction of the time.
    shell(&format!("strip -o small '{}'", env!("CARGO_BIN_EXE_simpoll")));
    shell(&format!("SOURCE_DATE_EPOCH=1 '{script}' --binary small --output ."));

    shell("sha256sum --check SHA256SUMS; dpkg-deb --extract *.deb deb");
    shell("mkdir tar; tar -xf *.tar.gz -C tar --strip-components=1; diff -r tar deb/usr");
    assert_eq!(shell("dpkg-deb --field *.deb Version"), env!("CARGO_PKG_VERSION"));
    assert!(shell("dpkg-deb --field *.deb Depends").contains("libc6"));
    assert!(shell("tar/bin/simpoll --version").ends_with(env!("CARGO_PKG_VERSION")));
    assert!(shell("cat tar/lib/systemd/system/simpoll.service").contains("simpoll serve"));
    assert!(shell("zcat tar/share/man/man1/simpoll-serve.1.gz").contains(r"\-\-role"));
    let completion = ". tar/share/bash-completion/completions/simpoll
        COMP_WORDS=(simpoll doc) COMP_CWORD=1; _simpoll simpoll doc simpoll; echo $COMPREPLY";
    assert_eq!(shell(completion), "doctor");

    let config = simpoll::Config::load(Some(&folder.path().join("deb/etc/simpoll/simpoll.toml")));
    assert_eq!(config.unwrap().data_dir.to_str(), Some("/var/lib/simpoll"));
}

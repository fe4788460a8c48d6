//! TLS certificates for one test.

use std::{path::PathBuf, process::Command};

use tempfile::TempDir;

use crate::output;

/// A server certificate for 127.0.0.1 alone, signed by an authority that is made along with it.
pub struct Certificate(TempDir);

impl Certificate {
    pub fn issue() -> Self {
        let directory = TempDir::new().expect("cannot make a directory for certificates");
        let request = |arguments: &str| {
            let usual = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2";
            let words = usual.split(' ').chain(arguments.split_whitespace());
            output(Command::new("openssl").args(words).current_dir(&directory));
        };
        request("-subj /CN=authority -keyout authority.key -out authority.crt");
        request(
            "-subj /CN=server -keyout server.key -out server.crt
             -CA authority.crt -CAkey authority.key
             -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=critical,CA:FALSE",
        );
        Self(directory)
    }

    pub fn file(&self) -> PathBuf {
        self.0.path().join("server.crt")
    }

    pub fn key_file(&self) -> PathBuf {
        self.0.path().join("server.key")
    }

    /// What a client has to trust.
    pub fn authority_file(&self) -> PathBuf {
        self.0.path().join("authority.crt")
    }
}

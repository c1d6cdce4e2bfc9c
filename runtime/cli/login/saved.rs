//! The file that keeps the login for one base URL. Only its owner can read it.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use ring::digest::{SHA256, digest};

use super::grant::Login;
use crate::Problem;
use crate::cli::console::usage;
use crate::contract::ServiceInfo;
use crate::contract::problem::Kind;

pub(super) struct Saved {
    folder: PathBuf,
    file: PathBuf,
}

/// An issuer ends a login whose refresh token is used twice, so commands take turns.
pub(super) struct Locked<'a> {
    saved: &'a Saved,
    _lock: File,
}

impl Saved {
    pub fn at(configuration: &Path, service: &ServiceInfo, home: &str) -> Self {
        let folder = configuration.join(&service.name).join("logins");
        let name = BASE64_URL_SAFE_NO_PAD.encode(digest(&SHA256, home.as_bytes()));
        Self {
            file: folder.join(format!("login-{name}.json")),
            folder,
        }
    }

    fn failed(&self, error: io::Error) -> Problem {
        usage(format!("{}: {error}", self.file.display()))
    }

    pub fn read(&self) -> Result<Option<Login>, Problem> {
        let damaged = |_| {
            Kind::Unauthenticated.because(format!(
                "{} is damaged. Run `ops login` again",
                self.file.display()
            ))
        };
        match fs::read(&self.file) {
            Ok(text) => serde_json::from_slice(&text).map_err(damaged),
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            Err(error) => Err(self.failed(error)),
        }
    }

    pub async fn lock(&self) -> Result<Locked<'_>, Problem> {
        let (folder, path) = (self.folder.clone(), self.file.with_extension("lock"));
        let locking = tokio::task::spawn_blocking(move || {
            fs::create_dir_all(folder)?;
            File::create(path).and_then(|it| it.lock().map(|()| it))
        });
        let lock = locking
            .await
            .map_err(Problem::internal)?
            .map_err(|it| self.failed(it))?;
        Ok(Locked {
            saved: self,
            _lock: lock,
        })
    }

    /// The access token, refreshed if it is due. It is empty where nobody has signed in.
    pub async fn token(&self) -> Result<String, Problem> {
        match self.read()? {
            Some(login) if login.is_due() => {}
            other => return Ok(other.unwrap_or_default().access_token),
        }
        let locked = self.lock().await?;
        let mut login = self.read()?.unwrap_or_default();
        if login.is_due() {
            match login.refreshed().await {
                Ok(fresh) => {
                    locked.write(&fresh)?;
                    login = fresh;
                }
                Err(problem) if login.has_expired() => return Err(problem),
                Err(_) => {}
            }
        }
        Ok(login.access_token)
    }
}

impl Locked<'_> {
    /// Whole or not at all. A temporary file has the mode 0600 from the start.
    pub fn write(&self, login: &Login) -> Result<(), Problem> {
        let writing = || {
            let file = tempfile::NamedTempFile::new_in(&self.saved.folder)?;
            serde_json::to_writer_pretty(&file, login)?;
            file.as_file().sync_all()?;
            file.persist(&self.saved.file)
                .map(drop)
                .map_err(io::Error::from)
        };
        writing().map_err(|it| self.saved.failed(it))
    }

    pub fn delete(self) -> Result<(), Problem> {
        match fs::remove_file(&self.saved.file) {
            Err(error) if error.kind() != ErrorKind::NotFound => Err(self.saved.failed(error)),
            _ => Ok(()),
        }
    }
}

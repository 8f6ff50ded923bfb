//! The directory of one kustomization, and which files and other directories it may name.

use std::io;
use std::rc::Rc;

use super::address::{self, Address};
use super::config::Text;
use super::interface::{Host, Options, Repository, Restriction};
use super::problem::{Outcome, invalid, limit};
use super::report::Report;
use crate::diagnostic::{Checked, Code, Diagnostic, FileName, Origin, closest};
use crate::go;
use crate::resource::names::KUSTOMIZATION_FILES;
use crate::source::{EntryKind, Source, path, unreadable};

/// Bases and components inside each other.
const MOST_DEPTH: usize = 100;

#[derive(Clone)]
pub(super) struct Directory<'a> {
    local: &'a dyn Source,
    pub host: &'a dyn Host,
    pub options: &'a Options,
    pub remote: Option<(Address, Rc<dyn Repository + 'a>)>,
    /// Without symlinks.
    pub path: String,
    /// The directory whose kustomization led here.
    parent: Option<&'a Directory<'a>>,
}

pub(super) struct File {
    pub name: FileName,
    pub bytes: Vec<u8>,
}

impl File {
    /// `name` is what messages call the file at `path`.
    pub fn read(source: &dyn Source, path: &str, name: FileName) -> io::Result<Self> {
        crate::activity::in_file(name, || source.read(path)).map(|bytes| Self { name, bytes })
    }
}

/// What an entry of `resources` names.
pub(super) enum Target<'a> {
    File(File),
    Directory(Directory<'a>),
}

impl<'a> Directory<'a> {
    pub fn top(local: &'a dyn Source, host: &'a dyn Host, options: &'a Options, path: &str) -> Checked<Self> {
        let start = Self { local, host, options, remote: None, path: String::new(), parent: None };
        match Address::parse(path).filter(|_| !matches!(local.kind(path), Ok(Some(_)))) {
            Some(address) => start.checkout(address, Origin::NONE),
            None if path.is_empty() => Ok(start),
            None => Ok(Self { path: start.real_directory(path, Origin::NONE)?, ..start }),
        }
    }

    pub fn source(&self) -> &dyn Source {
        self.remote.as_ref().map_or(self.local, |(_, repository)| repository.source())
    }

    /// Distinct for each directory of each repository. It ends in a slash, so it starts with those of its parents.
    pub fn key(&self) -> String {
        let place = self.remote.as_ref().map_or(self.path.clone(), |(_, repository)| repository.place(&self.path));
        // No path of the source is taken for a place in another repository, since none has two slashes in a row.
        let mark = if place == self.path { "/" } else { "remote//" };
        format!("{mark}{place}{}", if place.is_empty() { "" } else { "/" })
    }

    /// A remote kustomization may name only its own files.
    pub fn restriction(&self) -> Restriction {
        if self.remote.is_some() { Restriction::RootOnly } else { self.options.restriction }
    }

    /// What messages call a path of this directory's source.
    pub fn name_of(&self, file: &str) -> String {
        match (&self.remote, &self.options.working_directory) {
            (Some((_, repository)), _) => repository.place(file),
            (None, Some(start)) => match path::below(start, file) {
                Some("") => ".".to_owned(),
                Some(relative) => relative.to_owned(),
                None => format!("/{file}"),
            },
            (None, None) => (if file.is_empty() { "." } else { file }).to_owned(),
        }
    }

    /// The path in the source of something that this kustomization names.
    pub fn locate(&self, named: &Text) -> Outcome<String> {
        let is_whole_system = self.options.working_directory.is_some() && self.remote.is_none();
        let found = match named.starts_with('/') {
            true if is_whole_system => Some(go::path::clean(named)[1..].to_owned()),
            true => None,
            false if is_whole_system => Some(go::path::clean(&format!("/{}/{named}", self.path))[1..].to_owned()),
            false => path::normalize(&path::join(&self.path, named)),
        };
        found.ok_or_else(|| {
            let place = if self.remote.is_some() { "its repository" } else { "the project" };
            Diagnostic::error(Code::OutsideProject, named.origin, format!("`{named}` is outside {place}"))
                .with_hint(format!("copy it into {place}, and give a relative path"))
        })
    }

    pub fn probe(&self, file: &str, origin: Origin) -> Outcome<Option<EntryKind>> {
        self.source().kind(file).map_err(|error| self.unreadable(file, &error, origin))
    }

    fn unreadable(&self, file: &str, error: &io::Error, origin: Origin) -> Diagnostic {
        let mut problem = unreadable(&self.name_of(file), error);
        problem.0.origin = origin.or(problem.0.origin);
        problem
    }

    fn missing(&self, file: &str, origin: Origin) -> Diagnostic {
        let (parent, name) = path::split(file);
        let siblings = self.source().list(parent).unwrap_or_default();
        let hint = match closest(name, siblings.iter().map(|entry| entry.name.as_str())) {
            Some(near) => format!("did you mean `{near}`?"),
            None => "a path starts at the directory of the kustomization".to_owned(),
        };
        Diagnostic::error(Code::MissingFile, origin, format!("`{}` does not exist", self.name_of(file))).with_hint(hint)
    }

    fn real_directory(&self, directory: &str, origin: Origin) -> Outcome<String> {
        match self.probe(directory, origin)? {
            Some(EntryKind::Directory) => {
                self.source().real_path(directory).map_err(|error| self.unreadable(directory, &error, origin))
            }
            Some(EntryKind::File) => {
                let message = format!("`{}` is a file", self.name_of(directory));
                Err(invalid(origin, message, "name the directory that holds a kustomization.yaml"))
            }
            None => Err(self.missing(directory, origin)),
        }
    }

    fn read(&self, file: &str, origin: Origin, report: &mut Report) -> Outcome<File> {
        let fail = |error: io::Error| match self.source().kind(file) {
            Ok(None) => self.missing(file, origin),
            _ => self.unreadable(file, &error, origin),
        };
        let name = self.name_of(file);
        if self.restriction() == Restriction::RootOnly
            && path::below(&self.path, &self.source().real_path(file).map_err(fail)?).is_none()
        {
            let message = format!("`{name}` is not in or below `{}`", self.name_of(&self.path));
            let hint = match self.remote {
                Some(_) => "a remote kustomization can name only the files in its own directory, and other bases",
                None => "move it there, name its directory as a base, or give --load-restrictor LoadRestrictionsNone",
            };
            return Err(Diagnostic::error(Code::OutsideProject, origin, message).with_hint(hint));
        }
        let read = File::read(self.source(), file, FileName::new(name)).map_err(fail)?;
        report.files.extend(self.remote.is_none().then_some(read.name));
        Ok(read)
    }

    pub fn load(&self, named: &Text, report: &mut Report) -> Checked<File> {
        if address::is_http(named) {
            return Ok(File { name: address::shown(named).into(), bytes: self.host.download(named, named.origin)? });
        }
        Ok(self.read(&self.locate(named)?, named.origin, report)?)
    }

    /// The kustomization file, if there is one.
    pub fn kustomization(&self, origin: Origin, report: &mut Report) -> Outcome<Option<File>> {
        let mut found = None;
        for file in KUSTOMIZATION_FILES.map(|name| path::join(&self.path, name)) {
            if self.probe(&file, origin)? == Some(EntryKind::File)
                && let Some(other) = found.replace(file.clone())
            {
                let message = format!("`{}` is a second kustomization in its directory", self.name_of(&file));
                return Err(invalid(Origin::of_file(&self.name_of(&other)), message, "remove one of the two"));
            }
        }
        found.map(|file| self.read(&file, origin, report)).transpose()
    }

    pub fn open<'b>(&'b self, named: &Text, report: &mut Report) -> Checked<Target<'b>> {
        let is_file = match Address::parse(named) {
            address if address::is_http(named) => {
                let names_file = path::is_yaml_or_json(&address::shown(named));
                address.is_none_or(|address| names_file && address.revision.is_empty())
            }
            Some(_) => {
                self.locate(named).is_ok_and(|file| matches!(self.source().kind(&file), Ok(Some(EntryKind::File))))
            }
            None => self.probe(&self.locate(named)?, named.origin)? == Some(EntryKind::File),
        };
        if is_file {
            return self.load(named, report).map(Target::File);
        }
        self.enter(named).map(Target::Directory).or_else(|problems| match address::is_http(named) {
            true => self.load(named, report).map(Target::File).map_err(|_| problems),
            false => Err(problems),
        })
    }

    /// A base or component.
    pub fn enter<'b>(&'b self, named: &Text) -> Checked<Directory<'b>> {
        let origin = named.origin;
        if self.lineage().count() >= MOST_DEPTH {
            let message = format!("bases and components are nested more than {MOST_DEPTH} deep");
            return Err(limit(origin, message, "flatten them").into());
        }
        let inner = Directory { parent: Some(self), ..self.clone() };
        let inner = match Address::parse(named) {
            Some(address) => inner.checkout(address, origin)?,
            None if named.is_empty() || named.starts_with('/') => {
                return Err(
                    invalid(origin, "this is not the relative path of a directory", "give one, or remove it").into()
                );
            }
            None => Directory { path: self.real_directory(&self.locate(named)?, origin)?, ..inner },
        };
        if inner.is_reached_through(&inner.key()) {
            let message = format!("`{}` is or holds a kustomization that leads to it", inner.name_of(&inner.path));
            let problem = Diagnostic::error(Code::KustomizeCycle, origin, message);
            return Err(problem.with_hint("move what both need into a base beside them").into());
        }
        Ok(inner)
    }

    fn checkout(mut self, address: Address, origin: Origin) -> Checked<Self> {
        let repository = self.host.repository(&address, origin)?;
        let directory = repository.path(&address.directory, origin)?;
        self.remote = Some((address, repository));
        self.path = if directory.is_empty() { directory } else { self.real_directory(&directory, origin)? };
        Ok(self)
    }

    fn lineage(&self) -> impl Iterator<Item = &Directory<'a>> {
        std::iter::successors(Some(self), |directory| directory.parent)
    }

    /// Whether a directory that led here lies in the one with `key`. Kustomize takes entering that for a cycle.
    pub fn is_reached_through(&self, key: &str) -> bool {
        self.lineage().skip(1).any(|directory| directory.key().starts_with(key))
    }
}

//! What a logic program can reach: other logic programs, the bundled libraries, and two streams to write to.

use std::io::Write;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use surely_base::{Diagnostic, Source, Sources, Span};
use surely_prolog::{Host, Import, Stream};

use crate::{Job, Language, Output, Text};

const LIBRARIES: &[(&str, &str)] =
    &[("ctl", include_str!("libraries/ctl.pl")), ("heaps", include_str!("libraries/heaps.pl"))];

pub(super) struct Files {
    sources: Sources,
    output: Output,
    remarks: Output,
}

impl Files {
    pub(super) fn new(job: &Job) -> Files {
        Files {
            sources: job.sources().clone(),
            output: job.settings.output.clone(),
            remarks: job.settings.remarks.clone(),
        }
    }

    pub(super) fn silent(sources: &Sources) -> Files {
        Files { sources: sources.clone(), output: Output::to(std::io::sink()), remarks: Output::to(std::io::sink()) }
    }
}

/// The path of a file that is named at `span`, which is looked for beside the text that names it.
pub(super) fn beside(sources: &Sources, span: Span, name: &str) -> PathBuf {
    let folder = sources.get(span.source).and_then(|source| Some(Path::new(&source.name).parent()?.to_owned()));
    folder.unwrap_or_default().join(name).components().filter(|part| *part != Component::CurDir).collect()
}

/// A stream that cannot be written to loses the text, as the program can do nothing about it.
impl Host for Files {
    fn write(&mut self, stream: Stream, text: &str) {
        if stream == Stream::Error {
            self.flush();
        }
        let _ = if stream == Stream::Error { &mut self.remarks } else { &mut self.output }.write_all(text.as_bytes());
    }

    fn flush(&mut self) {
        let _ = self.output.flush();
    }

    fn open(&mut self, import: Import, span: Span) -> Result<Option<Arc<Source>>, Diagnostic> {
        let path = match import {
            Import::Library(name) => {
                let library = LIBRARIES.iter().find(|library| library.0 == name);
                return Ok(library.map(|&(name, text)| self.sources.add(format!("library({name})"), text)));
            }
            Import::File(name) => beside(&self.sources, span, name),
        };
        let path = if matches!(Language::of_path(&path), Ok(Language::Logic)) {
            path
        } else {
            path.with_added_extension("pl")
        };
        // A file that is reached by two paths keeps its first name, by which the engine knows it.
        let real = path.canonicalize().ok();
        let mut known = (0..).map_while(|id| self.sources.get(surely_base::SourceId(id)));
        let same = known.find(|source| real.is_some() && Path::new(&source.name).canonicalize().ok() == real);
        let text = Text::read_for(&same.map_or(path, |source| PathBuf::from(&source.name)), span)?;
        Ok(Some(text.register(&self.sources)))
    }
}

//! Merges the parts of a benchmark, and presents them: `results.csv`, `report.html` and figures.

mod chart;
mod figures;
mod map_figure;
mod page;
mod results;
mod summary;

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use valuespace_gym::files::{FileKind, create_folder, ensure_distinct, write_atomically};

pub(crate) use self::results::Results;
use crate::store::Store;

pub(crate) const TABLE: &str = "results.csv";
const PAGE: &str = "report.html";
const TABLE_KIND: FileKind = FileKind {
    name: "table of results",
    extension: None,
    mark: b"",
    opening: b"format_version,seed,representation,planner,condition,task,blocks,distractors,\
        shifts,scene_seed,episode,success,skills,fewest_skills,ending,fault\n",
};
const PAGE_KIND: FileKind = FileKind {
    name: "report",
    extension: None,
    opening: b"<!DOCTYPE html>",
    mark: b"<title>valuespace: ",
};
const FIGURE_KIND: FileKind = FileKind {
    name: "figure",
    extension: None,
    opening: b"<svg width=\"1100\" height=",
    mark: b"",
};

/// A report that has been written.
#[derive(Clone, Debug)]
pub struct Report {
    pub page: PathBuf,
    /// The main table and the verdict, as Markdown.
    pub summary: String,
}

/// Merges the `folders` of a benchmark's shards, and writes the results and the report in `out`.
pub fn report(folders: &[PathBuf], out: &Path) -> Result<Report> {
    let stores = folders.iter().map(|folder| Store::open(folder)).collect::<Result<Vec<_>>>()?;
    let results = Results::merge(&stores)?;
    ensure!(
        results.missing.is_empty(),
        "the benchmark (`bench {}`) is not complete. Missing or unfinished:\n  {}",
        results.plan.config.flags(),
        results.missing.join("\n  ")
    );
    results.write_report(out, write_atomically)
}

/// Refuses a folder in which the table, the page or a figure would replace a file that is not ours.
pub(crate) fn check_outputs(folder: &Path) -> Result<()> {
    TABLE_KIND.check(&folder.join(TABLE))?;
    let figures = figures::NAMES.map(|name| folder.join(figure_file(name)));
    figures.iter().filter(|path| path.exists()).try_for_each(|path| FIGURE_KIND.check(path))?;
    PAGE_KIND.check(&folder.join(PAGE))
}

fn figure_file(name: &str) -> String {
    format!("figures/{name}.svg")
}

impl Results {
    /// Writes the table, the figures and the page, or nothing if any of their paths is taken.
    pub(crate) fn write_report(
        &self,
        folder: &Path,
        write: fn(&Path, &[u8]) -> Result<()>,
    ) -> Result<Report> {
        let (figures, page) = (figures::all(self)?, folder.join(PAGE));
        create_folder(folder)?;
        check_outputs(folder)?;
        create_folder(&folder.join("figures"))?;
        let mut files = vec![(TABLE.into(), folder.join(TABLE), self.to_csv()?)];
        for figure in &figures {
            let name = figure_file(figure.name);
            let path = folder.join(&name);
            files.push((name, path, figure.svg.clone().into()));
        }
        files.push((PAGE.into(), page.clone(), page::render(self, &figures).into()));
        ensure_distinct(&Vec::from_iter(files.iter().map(|it| (&*it.0, &*it.1))), &[])?;
        files.iter().try_for_each(|(_, path, bytes)| write(path, bytes))?;
        Ok(Report { page, summary: summary::markdown(self) })
    }
}

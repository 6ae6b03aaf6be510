//! Merges the parts of a benchmark, and presents them: `results.csv`, `report.html` and figures.

mod chart;
mod figures;
mod map_figure;
mod page;
mod results;
mod summary;

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use valuespace_agent::write_atomically;

pub(crate) use self::results::Results;
use crate::store::Store;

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
    fs::create_dir_all(out)
        .with_context(|| format!("cannot create the folder {}", out.display()))?;
    results.write_csv(out)?;
    results.write_report(out)
}

impl Results {
    pub(crate) fn write_report(&self, folder: &Path) -> Result<Report> {
        let (figures, page) = (figures::all(self)?, folder.join("report.html"));
        fs::create_dir_all(folder.join("figures"))?;
        for figure in &figures {
            write_atomically(
                &folder.join(format!("figures/{}.svg", figure.name)),
                figure.svg.as_bytes(),
            )?;
        }
        write_atomically(&page, page::render(self, &figures).as_bytes())?;
        Ok(Report { page, summary: summary::markdown(self) })
    }
}

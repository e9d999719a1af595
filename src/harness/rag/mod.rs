//! Retrieval by embeddings: chunks, their vectors, and an exact search for the nearest.

mod chunk;
mod embed;

use std::collections::HashSet;
use std::fs;
use std::rc::Rc;
use std::time::{Duration, Instant};

use async_trait::async_trait;
use serde::Deserialize;
use serde_json::json;
use tokio_postgres::types::Type;

use self::chunk::Chunk;
pub use self::chunk::Page;
pub use self::embed::EmbeddingModel;
use self::embed::{Embedder, keep};
use super::chat::Budget;
use super::shell::{Reply, Shell};
use super::toolbox::{self, ToolSpec};
use super::{digest, failure};
use crate::db::Database;
use crate::error::{Error, ErrorCode, Result};

const PAGES: &str = include_str!("../../../sql/harness/pages.sql");
const BATCH: usize = 64;
const MAX_CHUNKS: usize = 1_000_000;
const DEFAULT_RESULTS: usize = 8;
const MAX_RESULTS: usize = 50;

#[derive(Clone)]
pub struct Index(Rc<Contents>);

struct Contents {
    embedder: Embedder,
    pages: Vec<Page>,
    /// Each with its page's position.
    chunks: Vec<(usize, Chunk)>,
    vectors: Vec<Vec<f32>>,
    /// What chunking and embedding took when they were done, which may have been in another run.
    took: Duration,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Search {
    query: String,
    k: Option<usize>,
    #[serde(default)]
    prefix: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Read {
    path: String,
    #[serde(default)]
    offset: usize,
}

impl Index {
    /// Embeds the stored pages, unless the user's cache has their vectors from this model.
    pub async fn build(
        model: &EmbeddingModel,
        budget: Budget,
        database: &Database,
        folder: &str,
        progress: &impl Fn(String),
    ) -> Result<Self> {
        let cache = dirs::cache_dir().map(|cache| cache.join("ctxd-bench"));
        let cache =
            cache.ok_or_else(|| failure("there is no cache folder").with_hint("set HOME"))?;
        let embedder = Embedder::open(model, budget, &cache).await?;
        let rows =
            database.connection().await?.query_typed(PAGES, &[(&folder, Type::TEXT)]).await?;
        let pages = Vec::from_iter(rows.iter().map(|row| Page {
            path: row.get(0),
            title: row.get::<_, Option<String>>(1).unwrap_or_default(),
            text: row.get(2),
        }));
        let started = Instant::now();
        let numbered = pages.iter().enumerate();
        let chunks: Vec<_> = numbered
            .flat_map(|(at, page)| page.chunks().into_iter().map(move |it| (at, it)))
            .collect();
        if !(1..=MAX_CHUNKS).contains(&chunks.len()) {
            let message =
                format!("the rag arm takes 1 to {MAX_CHUNKS} chunks, not {}", chunks.len());
            return Err(Error::new(ErrorCode::Limit, message).with_hint("leave it out of --arms"));
        }
        let texts = Vec::from_iter(chunks.iter().map(|(_, chunk)| chunk.with_context()));
        // A debug build's time must not be reported by a release build.
        let key = format!("{} {}\0{}", embedder.name(), cfg!(debug_assertions), texts.join("\0"));
        let file = cache.join("vectors").join(digest(key));
        let (took, vectors) = match fs::read(&file).ok().and_then(|it| unpack(&it, texts.len())) {
            Some(kept) => kept,
            None => {
                let mut vectors = Vec::new();
                for batch in texts.chunks(BATCH) {
                    progress(format!("embedding chunk {} of {}", vectors.len() + 1, texts.len()));
                    vectors.extend(embedder.embed(batch).await?);
                }
                let took = started.elapsed();
                keep(&file, &pack(took, &vectors))?;
                (took, vectors)
            }
        };
        Ok(Self(Rc::new(Contents { embedder, pages, chunks, vectors, took })))
    }

    pub fn describe(&self) -> String {
        format!("{}; {} chunks", self.0.embedder.name(), self.0.chunks.len())
    }

    pub fn pages(&self) -> &[Page] {
        &self.0.pages
    }

    pub fn took(&self) -> Duration {
        self.0.took
    }

    /// Does the work of an update: embeds the chunks of `edited` that `page` does not have.
    pub async fn embed_changes(&self, page: &Page, edited: &Page) -> Result<()> {
        let known: HashSet<String> = page.chunks().iter().map(Chunk::with_context).collect();
        let mut texts = Vec::from_iter(edited.chunks().iter().map(Chunk::with_context));
        texts.retain(|text| !known.contains(text));
        self.0.embedder.embed(&texts).await.map(drop)
    }

    pub fn tools() -> Vec<ToolSpec> {
        let k = format!("How many passages, up to {MAX_RESULTS}; {DEFAULT_RESULTS} unless given");
        let search = json!({
            "query": { "type": "string" },
            "k": { "type": "integer", "description": k },
            "prefix": { "type": "string", "description": "Only paths that start with this" },
        });
        let read = json!({
            "path": { "type": "string" },
            "offset": { "type": "integer", "description": "Lines to skip" },
        });
        vec![
            ToolSpec::new(
                "search",
                "The passages nearest in meaning to a query, best first.",
                search,
            ),
            ToolSpec::new("read", "The text of one page.", read),
        ]
    }

    async fn search(&self, Search { query, k, prefix }: Search) -> Result<String> {
        let Contents { embedder, pages, chunks, vectors, .. } = &*self.0;
        let wanted = embedder.embed(&[query]).await?.concat();
        let cosine = |vector: &[f32]| vector.iter().zip(&wanted).map(|(a, b)| a * b).sum::<f32>();
        let mut scored = Vec::new();
        for ((page, chunk), vector) in chunks.iter().zip(vectors) {
            if pages[*page].path.starts_with(&prefix) {
                scored.push((cosine(vector), &pages[*page].path, chunk));
            }
        }
        scored.sort_by(|a, b| b.0.total_cmp(&a.0));
        scored.truncate(k.unwrap_or(DEFAULT_RESULTS).clamp(1, MAX_RESULTS));
        if scored.is_empty() {
            return Ok(format!("no path starts with {prefix}\n"));
        }
        let passage = |(score, path, Chunk { line, context, text }): (f32, &String, &Chunk)| {
            format!("## {path}:{line} ({score:.2}) {context}\n{}\n\n", text.trim())
        };
        Ok(scored.into_iter().map(passage).collect())
    }

    fn read(&self, Read { path, offset }: Read, keep: usize) -> Result<String, String> {
        let page = self.0.pages.iter().find(|page| page.path == path);
        page.map(|page| toolbox::page(&page.text, offset, keep))
            .ok_or(format!("there is no page {path}"))
    }
}

#[async_trait(?Send)]
impl Shell for Index {
    async fn run(&mut self, command: &str, keep: usize) -> Result<Reply> {
        Ok(Reply::from(match toolbox::split(command) {
            ("search", json) => match toolbox::arguments(json) {
                Ok(search) => Ok(self.search(search).await?),
                Err(reason) => Err(reason),
            },
            ("read", json) => toolbox::arguments(json).and_then(|read| self.read(read, keep)),
            _ => Err("the tools are `search` and `read`".into()),
        }))
    }
}

/// The seconds that indexing took and then the vectors, all as little-endian `f32`.
fn pack(took: Duration, vectors: &[Vec<f32>]) -> Vec<u8> {
    [took.as_secs_f32()]
        .iter()
        .chain(vectors.iter().flatten())
        .flat_map(|x| x.to_le_bytes())
        .collect()
}

fn unpack(bytes: &[u8], vectors: usize) -> Option<(Duration, Vec<Vec<f32>>)> {
    let numbers = Vec::from_iter(bytes.as_chunks().0.iter().copied().map(f32::from_le_bytes));
    let (took, rest) = numbers.split_first()?;
    let width =
        Some(rest.len() / vectors).filter(|&width| width > 0 && width * vectors == rest.len())?;
    Some((Duration::try_from_secs_f32(*took).ok()?, rest.chunks(width).map(Vec::from).collect()))
}

//! `search`: the server finds the passages that have a word, and they are ranked here.

mod excerpt;
mod query;
mod rank;

use tokio_postgres::types::Type;

use self::excerpt::Ranked;
use self::query::Query;
use self::rank::Ranking;
use super::answer::{Found, Limit, Listing, Stop};
use super::near_words::words_of;
use super::remark::Remark;
use super::unsearched::Unsearched;
use crate::corpus::globs::FileFilter;
use crate::corpus::index::Backlog;
use crate::corpus::{CorpusPath, Reader, sql};
use crate::error::{Error, ErrorCode, Result};
use crate::hint::CorpusHint;

const MAX_QUERY_BYTES: usize = 1000;

#[derive(Clone, Debug)]
pub struct Searching<'a> {
    pub words: &'a str,
    pub prefix: CorpusPath,
    pub globs: &'a [String],
    pub shows_passages: bool,
    pub limit: Limit,
}

impl Reader {
    /// A file needs only one of the plain words. More of them, and rarer ones, rank it higher.
    pub async fn search(&self, request: &Searching<'_>) -> Result<Found<Listing<Ranked>>> {
        let Searching { words, prefix, limit, .. } = request;
        let query = checked(words)?;
        let filter = FileFilter::new(request.globs, prefix)?;
        let scope = [(&prefix.as_str() as _, Type::TEXT)];
        let selects = [sql!("unsearched"), sql!("unindexed"), sql!("search_totals")];
        let mut rows = self.several(&selects.map(|select| (select, &scope[..]))).await?;
        let unsearched = Unsearched::read(&mut rows, &filter).await?;
        let backlog = Backlog::from_rows(&rows.all().await?)?;
        let totals = rows.all().await?;
        let total = |name| totals.first().map_or(Ok(0), |row| row.get(name));
        let ranking = Ranking::new(&query, total("passages")?, total("words")?);

        let (items, mut notes) = if !query.asks_for_something() {
            (Vec::new(), vec![Remark::OnlyStopWords])
        } else if rows.folders.is_empty() {
            Default::default()
        } else {
            self.rank(request, &query, ranking, &filter).await?
        };
        if items.is_empty() && !unsearched.lies_below(prefix) {
            self.check_exists(prefix, &rows.folders).await?;
        }
        let is_miss = items.is_empty();
        let mut answer = self.listing(items, *limit, &rows.folders, prefix).await;
        if backlog.files > 0 {
            answer.result.completion = Some(Stop::Indexing).into();
            notes.push(Remark::IndexIsBehind {
                files: backlog.files,
                database: self.database.named(),
            });
        }
        answer.remarks.notes.extend(notes);
        unsearched.disclose(is_miss, &mut answer.result.completion, &mut answer.remarks);
        Ok(answer)
    }

    async fn rank(
        &self,
        request: &Searching<'_>,
        query: &Query,
        mut ranking: Ranking<'_>,
        filter: &FileFilter,
    ) -> Result<(Vec<Ranked>, Vec<Remark>)> {
        let parameters = [
            (&request.prefix.as_str() as _, Type::TEXT),
            (&query.tsquery() as _, Type::TEXT),
            (&query.lexemes as _, Type::TEXT_ARRAY),
        ];
        let mut rows = self.rows(sql!("search_passages"), &parameters).await?;
        while let Some(row) = rows.next().await? {
            ranking.add(&row)?;
        }
        let (mut files, turned_away) = ranking.files(|path| filter.admits(path));
        files.truncate(request.limit.and_one_more());

        let mut notes = Vec::new();
        for (condition, turned_away) in query.conditions.iter().zip(turned_away) {
            // `rm -rf` may not have been meant as an exclusion, so what one removes is always said.
            let is_worth_saying = !condition.is_wanted || files.is_empty();
            if turned_away > 0 && is_worth_saying {
                let (phrase, is_required) = (condition.typed.clone(), condition.is_wanted);
                notes.push(Remark::RuledOut { files: turned_away, phrase, is_required });
            }
        }
        let is_absent = |lexemes: &[usize]| {
            !lexemes.is_empty() && !lexemes.iter().any(|&lexeme| ranking.occurs(lexeme))
        };
        let absent: Vec<&str> =
            query.words.iter().filter(|word| is_absent(&word.1)).map(|word| &*word.0).collect();
        if !absent.is_empty() {
            notes.push(self.advise_on_absent(&absent, &request.prefix).await?);
        } else if files.is_empty() && notes.is_empty() && !request.globs.is_empty() {
            notes.push(Remark::NoMatchInGlobs);
        }
        Ok((self.excerpts(files, (query, &ranking), request.shows_passages).await?, notes))
    }

    async fn advise_on_absent(&self, words: &[&str], prefix: &CorpusPath) -> Result<Remark> {
        let near = self.near_words(&words_of(&words.join("|")), prefix).await?;
        Ok(Remark::NotIndexed { words: words.iter().map(|&word| word.to_owned()).collect(), near })
    }
}

fn checked(words: &str) -> Result<Query> {
    if words.len() > MAX_QUERY_BYTES {
        let message = format!("the search is longer than {MAX_QUERY_BYTES} bytes");
        return Err(
            Error::new(ErrorCode::Limit, message).with_hint("give only the few words that matter")
        );
    }
    if !words.contains(char::is_alphanumeric) {
        return Err(Error::usage("the search has no words").with_hint(CorpusHint::GrepPunctuation));
    }
    let query = Query::parse(words);
    if query.words.is_empty() {
        return Err(Error::usage("the search only excludes words")
            .with_hint("add a word to look for, or drop the hyphen before one"));
    }
    Ok(query)
}

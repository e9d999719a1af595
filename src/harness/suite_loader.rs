//! Loading a suite from its files, or generating it from its recipe.

use std::path::Path;

use super::suite::{Business, Suite, SuiteFile, Variation};
use super::{business, document};
use crate::error::{Error, Result};

pub fn load(path: &Path, variation: Variation) -> Result<Suite> {
    let text = document::read(path)?;
    let file = SuiteFile::parse(&text, path)?;
    let Some(recipe) = file.business else {
        if variation.accounts.is_some() || variation.seed.is_some() {
            return Err(Error::usage(format!("{} has no `business` recipe", path.display()))
                .with_hint("leave out --accounts and --business-seed"));
        }
        let beside = |name: &Path, mib| document::bytes(&path.with_file_name("").join(name), mib);
        return file.resolve(&text, path, beside);
    };
    let files = Business {
        accounts: variation.accounts.unwrap_or(recipe.accounts),
        seed: variation.seed.unwrap_or(recipe.seed),
    }
    .render()?;
    let text = &files[business::SUITE];
    let generated = |name: &Path, _| Ok(files[&*name.to_string_lossy()].clone().into_bytes());
    let suite = SuiteFile::parse(text, path)?.resolve(text, path, generated)?;
    Ok(Suite { plans: Some(files[business::PLANS].clone()), ..suite })
}

//! Each module imports only from those below it, as docs/architecture.md says.

use std::fs;
use std::path::Path;

use regex::Regex;

/// From the bottom up.
const LAYERS: &str = "text hint error control home skills db catalog sql table query report profile corpus call \
    render mcp pgfs harness cli";

/// The modules above `module` that `source` names outside its tests.
fn upward_imports(module: &str, source: &str) -> Vec<String> {
    let rank = |name: &str| LAYERS.split_whitespace().position(|layer| layer == name);
    let own = rank(module).unwrap_or_else(|| panic!("{module} is in no layer"));
    let code = source.split("#[cfg(test)]\nmod tests {").next().unwrap();
    let code = String::from_iter(code.lines().filter(|line| !line.trim_start().starts_with("//")));
    // `crate::{…}` and the names that lib.rs exports would hide where they lead.
    let path = Regex::new(r"\bcrate::(\w+|\{)").unwrap();
    let named = path.captures_iter(&code).map(|found| found[1].to_owned());
    named.filter(|name| rank(name).is_none_or(|rank| rank > own)).collect()
}

#[test]
fn no_module_imports_from_one_above_it() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let (mut faults, mut files) = (Vec::new(), 0);
    for entry in ignore::Walk::new(&root) {
        let path = entry.unwrap().into_path();
        let relative = path.strip_prefix(&root).unwrap();
        let module =
            relative.iter().next().unwrap_or_default().to_str().unwrap().trim_end_matches(".rs");
        let is_code = path.extension().is_some_and(|it| it == "rs") && !path.ends_with("tests.rs");
        if is_code && !["lib", "main", "bin"].contains(&module) {
            let upward = upward_imports(module, &fs::read_to_string(&path).unwrap());
            faults
                .extend(upward.iter().map(|name| format!("{} imports {name}", relative.display())));
            files += 1;
        }
    }
    assert!(files > 100 && faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn an_upward_import_is_noticed_however_it_is_written() {
    let source = "use crate::db::Context;\nuse crate::{render, text};\nfn f() { crate::query::run(crate::Outcome) }";
    assert_eq!(upward_imports("catalog", source), ["{", "query", "Outcome"]);
}

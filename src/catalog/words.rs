//! The words of a name.

/// In lower case, parted at punctuation and where the case changes.
pub fn words(name: &str) -> Vec<String> {
    let (mut all, mut previous) = (Vec::<String>::new(), '_');
    for c in name.chars() {
        if c.is_alphanumeric() {
            if !previous.is_alphanumeric() || c.is_uppercase() && previous.is_lowercase() {
                all.push(String::new());
            }
            all.last_mut().into_iter().for_each(|word| word.extend(c.to_lowercase()));
        }
        previous = c;
    }
    all
}

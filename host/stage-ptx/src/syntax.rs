//! Cuts the text of a PTX function into statements, and those into words.

/// A body's braces, its labels with their colons, and its statements with their semicolons.
pub fn sentences(body: &str) -> Vec<&str> {
    let (mut rest, mut sentences) = (body.trim_start(), Vec::new());
    while !rest.is_empty() {
        let after_name = rest.trim_start_matches(|c| is_in_word(c) && c != '.');
        let length = match after_name.starts_with(':') {
            _ if rest.starts_with(['{', '}']) => 1,
            true => rest.len() - after_name.len() + 1,
            false => rest.find(';').map_or(rest.len(), |at| at + 1),
        };
        sentences.push(&rest[..length]);
        rest = rest[length..].trim_start();
    }
    sentences
}

/// A statement's guard, operation and operands. The first and the last may be empty.
pub fn split(text: &str) -> (&str, &str, &str) {
    fn first_word(text: &str) -> (&str, &str) {
        let (word, rest) = text.split_at(text.find(char::is_whitespace).unwrap_or(text.len()));
        (word, rest.trim())
    }
    let text = text.trim_end_matches(';');
    let (guard, rest) = if text.starts_with('@') { first_word(text) } else { ("", text) };
    let (operation, operands) = first_word(rest);
    (guard, operation, operands)
}

/// The names and numbers in some text.
pub fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c| !is_in_word(c)).filter(|word| !word.is_empty())
}

fn is_in_word(c: char) -> bool {
    c.is_ascii_alphanumeric() || "_$%.".contains(c)
}

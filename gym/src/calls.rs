/// The entries of a list such as `on(a, b), open`, which commas, semicolons or line ends separate.
pub fn split_calls(text: &str) -> impl Iterator<Item = &str> {
    let mut inside = false;
    let separates = move |character| {
        inside = character == '(' || (inside && character != ')');
        matches!(character, ',' | ';' | '\n') && !inside
    };
    text.split(separates).map(str::trim).filter(|part| !part.is_empty())
}

//! In code mode a plan is recorded only as JavaScript source.

use contracts::TodoListView;

/// The list in the script's last `update_plan` call, if its argument is a literal.
pub(super) fn plan_in(script: &str) -> Option<TodoListView> {
    let (_, argument) = script.rsplit_once("tools.update_plan(")?;
    crate::todos::list_in(&literal_as_json(argument.trim_start())?)
}

/// Rewrites the object literal that `source` starts with: quotes its keys, drops trailing commas.
fn literal_as_json(source: &str) -> Option<String> {
    let (mut json, mut depth) = (String::new(), 0_usize);
    let mut rest = source.strip_prefix('{').map(|_| source.chars().peekable())?;
    while let Some(c) = rest.next() {
        match c {
            '{' | '[' => {
                depth += 1;
                json.push(c);
            }
            '}' | ']' => {
                json.truncate(json.trim_end_matches(',').len());
                json.push(c);
                depth -= 1;
                if depth == 0 {
                    return Some(json);
                }
            }
            ',' | ':' => json.push(c),
            '"' | '\'' | '`' => {
                json.push('"');
                loop {
                    match rest.next()? {
                        end if end == c => break,
                        '"' => json.push_str("\\\""),
                        '\n' => json.push_str("\\n"),
                        '\\' => match rest.next()? {
                            quote @ ('\'' | '`') => json.push(quote),
                            escaped => json.extend(['\\', escaped]),
                        },
                        other => json.push(other),
                    }
                }
                json.push('"');
            }
            _ if c.is_whitespace() => {}
            _ => {
                let tail = std::iter::from_fn(|| rest.next_if(|c| c.is_alphanumeric() || *c == '_'));
                let word: String = std::iter::once(c).chain(tail).collect();
                while rest.next_if(|c| c.is_whitespace()).is_some() {}
                json.push_str(&if rest.peek() == Some(&':') { format!("\"{word}\"") } else { word });
            }
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::plan_in;

    #[test]
    fn reads_a_plan_that_is_not_strict_json() {
        let script =
            r#"await tools.update_plan({ plan: [{ step: 'It\'s "done"}', status: `completed`, },], })"#;
        assert_eq!(plan_in(script).unwrap().items[0].content, r#"It's "done"}"#);
    }

    #[test]
    fn does_not_guess_at_a_computed_plan() {
        assert_eq!(plan_in("tools.update_plan({ plan: steps })"), None);
    }
}

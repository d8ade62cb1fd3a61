//! Which program a shell command spends its time in.

const BUILTINS: &[&str] = &[
    ".", ":", "[", "[[", "alias", "case", "cd", "declare", "done", "echo", "esac", "exit", "export", "false",
    "fi", "for", "local", "popd", "printf", "pushd", "pwd", "read", "set", "source", "test", "trap", "true",
    "umask", "unset", "wait",
];
/// Words that run the rest of the command.
const PREFIXES: &[&str] = &[
    "!", "{", "}", "command", "do", "elif", "else", "env", "exec", "if", "nice", "nohup", "sudo", "then",
    "time", "timeout", "until", "while", "xargs",
];

/// The first word that is not a builtin, a prefix, an option or an assignment.
pub(crate) fn leading_program(command: &str) -> Option<String> {
    // What follows a here-document's first line is data.
    let data = command.find("<<").and_then(|at| Some(at + command[at..].find('\n')?));
    simple_commands(&command[..data.unwrap_or(command.len())]).find_map(|simple| {
        let is_noise = |word: &String| {
            PREFIXES.contains(&word.as_str())
                || word.contains('=')
                || word.starts_with(|first: char| first.is_ascii_digit() || "-<>{".contains(first))
        };
        let word = shlex::Shlex::new(simple).find(|word| !is_noise(word))?;
        let is_program = !BUILTINS.contains(&word.as_str()) && !word.contains('$') && word.len() <= 200;
        is_program.then_some(word).filter(|word| !word.is_empty())
    })
}

fn simple_commands(script: &str) -> impl Iterator<Item = &str> {
    let (mut quote, mut escaped) = (None, false);
    script.split(move |c: char| {
        match (std::mem::take(&mut escaped), quote, c) {
            (true, ..) => {}
            (_, None | Some('"'), '\\') => escaped = true,
            (_, None, '"' | '\'') => quote = Some(c),
            (_, None, _) => return ";&|\n()".contains(c),
            (_, Some(open), _) => quote = quote.filter(|_| c != open),
        }
        false
    })
}

#[cfg(test)]
mod tests {
    use super::leading_program;

    #[test]
    fn finds_the_program_that_does_the_work() {
        for (command, program) in [
            ("cargo test", Some("cargo")),
            ("cd 'a; b' && FOO=1 env -i timeout 30 /usr/bin/make all 2>&1 | tail", Some("/usr/bin/make")),
            ("for f in *; do wc $f; done", Some("wc")),
            ("echo <<EOF\nrm -rf x\nEOF", None),
            ("$EDITOR x", None),
        ] {
            assert_eq!(leading_program(command).as_deref(), program, "{command}");
        }
    }
}

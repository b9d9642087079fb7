//! Which files of a repository concern an Application. A root is a path or glob; the empty one is everything.

/// The roots that come from one source's `path`, and from the entries of `manifest-generate-paths`.
pub fn of(path: &str, generate_paths: &str) -> impl Iterator<Item = String> {
    let entries = generate_paths.split(';').map(str::trim).filter(|entry| !entry.is_empty());
    let entries = entries.map(move |entry| resolve(if entry.starts_with('/') { "" } else { path }, entry));
    std::iter::once(resolve(path, "")).chain(entries)
}

fn resolve(base: &str, relative: &str) -> String {
    let mut segments = vec![];
    for segment in base.split('/').chain(relative.split('/')) {
        match segment {
            "" | "." => {}
            ".." => _ = segments.pop(),
            _ => segments.push(segment),
        }
    }
    segments.join("/")
}

pub fn covers(root: &str, file: &str) -> bool {
    let is_beneath = file.strip_prefix(root).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'));
    root.is_empty() || is_beneath || (root.contains(['*', '?', '[']) && is_glob_match(root, file))
}

fn is_glob_match(glob: &str, file: &str) -> bool {
    let characters = |text: &str| text.chars().collect::<Vec<_>>();
    glob.split('/').count() == file.split('/').count()
        && glob.split('/').zip(file.split('/')).all(|(glob, name)| fits(&characters(glob), &characters(name)))
}

/// One segment, by the rules of Go's `filepath.Match`, which Argo CD uses. Only the last `*` is ever widened, so no
/// pattern takes exponential time.
fn fits(mut glob: &[char], mut name: &[char]) -> bool {
    let mut star: Option<(&[char], &[char])> = None;
    while let Some((&character, rest)) = name.split_first() {
        if let ['*', after @ ..] = glob {
            (star, glob) = (Some((after, name)), after);
        } else if let Some(after) = take(glob, character) {
            (glob, name) = (after, rest);
        } else if let Some((after, [_, later @ ..])) = star {
            (star, glob, name) = (Some((after, later)), after, later);
        } else {
            return false;
        }
    }
    glob.iter().all(|&character| character == '*')
}

/// The rest of the glob, if its first term matches the character.
fn take(glob: &[char], character: char) -> Option<&[char]> {
    let (mut class, negated) = match glob {
        ['?', rest @ ..] => return Some(rest),
        ['[', '^', class @ ..] => (class, true),
        ['[', class @ ..] => (class, false),
        _ => return literal(glob).filter(|(wanted, _)| *wanted == character).map(|(_, rest)| rest),
    };
    let mut found = false;
    loop {
        let (low, rest) = literal(class)?;
        let (high, rest) = if let ['-', rest @ ..] = rest { literal(rest)? } else { (low, rest) };
        found |= (low..=high).contains(&character);
        match rest {
            [']', rest @ ..] => return (found != negated).then_some(rest),
            _ => class = rest,
        }
    }
}

fn literal(glob: &[char]) -> Option<(char, &[char])> {
    match glob {
        ['\\', character, rest @ ..] | [character, rest @ ..] => Some((*character, rest)),
        [] => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn entries_are_resolved_and_never_climb_above_the_repository() {
        let roots: Vec<_> = of("./apps/shop/", " ../base;; /lib/*.a ;.;../../../../x;").collect();
        assert_eq!(roots, ["apps/shop", "apps/base", "lib/*.a", "apps/shop", "x"]);
        assert_eq!(of(".", "").collect::<Vec<_>>(), [""]);
    }

    #[test]
    fn a_root_covers_whole_segments_and_a_glob_stays_in_its_own() {
        for (root, file, covered) in [
            ("", "a", true),
            ("apps/web", "apps/web", true),
            ("apps/web", "apps/web/a/b", true),
            ("apps/web", "apps/web-admin/a", false),
            ("apps/[web]", "apps/[web]/a", true),
            ("lib/*.a", "lib/x.y.a", true),
            ("lib/*.a", "lib/sub/x.a", false),
            ("lib?x", "lib/x", false),
            ("*/v?.[a-cé]", "lib/v日.é", true),
            ("v[^0-9]", "v1", false),
            ("v[^0-9]", "vx", true),
            (r"a\*?", "a*b", true),
            (r"a\*?", "aab", false),
            ("v[1", "v1", false),
        ] {
            assert_eq!(covers(root, file), covered, "{root} {file}");
        }
    }

    #[test]
    fn globs_agree_with_trying_every_split() {
        fn slowly(glob: &[char], name: &[char]) -> bool {
            match (glob, name) {
                (['*', rest @ ..], _) => (0..=name.len()).any(|skipped| slowly(rest, &name[skipped..])),
                ([wanted, rest @ ..], [found, later @ ..]) => [*found, '?'].contains(wanted) && slowly(rest, later),
                _ => glob.is_empty() && name.is_empty(),
            }
        }
        let mut random = fastrand::Rng::with_seed(4);
        let mut text = |of: &[char]| (0..random.usize(..8)).map(|_| of[random.usize(..of.len())]).collect::<Vec<_>>();
        for _ in 0..20_000 {
            let (glob, name) = (text(&['a', 'b', '*', '?']), text(&['a', 'b']));
            assert_eq!(fits(&glob, &name), slowly(&glob, &name), "{glob:?} {name:?}");
        }
    }
}

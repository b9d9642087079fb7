//! The demo's GitHub, with one pull request. It prints its address, then the first line of each comment, and ends
//! when its standard input does.

use std::{env, io, thread, time::Duration};

use davit_tests::github::GitHub;

fn main() -> anyhow::Result<()> {
    let arguments: Vec<_> = env::args().skip(1).collect();
    let [token, repository, number, sha, files @ ..] = &*arguments else {
        anyhow::bail!("usage: github-mock TOKEN OWNER/REPOSITORY PULL-REQUEST COMMIT FILE...");
    };
    let (github, number) = (GitHub::http(), number.parse()?);
    github.state().tokens.insert(token.clone());
    github.add_pull(repository, number, sha, files);
    println!("{}", github.server.origin());
    thread::scope(|scope| {
        let input = scope.spawn(|| io::copy(&mut io::stdin(), &mut io::sink()));
        let mut shown = 0;
        while !input.is_finished() {
            for comment in github.comments(repository, number).iter().skip(shown) {
                println!("{repository}#{number}: {}", comment.lines().next().unwrap_or_default());
                shown += 1;
            }
            thread::sleep(Duration::from_millis(100));
        }
    });
    Ok(())
}

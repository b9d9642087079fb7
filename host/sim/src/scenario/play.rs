//! Plays a scenario's steps.

use std::{fmt, fs, sync::Arc};

use davit_engine::grant::Reach;
use serde_json::Value;

use super::{
    Place, Scenario, expect,
    file::{Secret, Step},
    load::START,
};
use crate::{
    Clock, MemoryCluster,
    world::{Client, Plugin, Stage, World},
};

/// How many of the plugin's last log lines a failure shows.
const LOG_LINES: usize = 10;

/// Why a scenario did not pass.
#[derive(Debug)]
pub struct Failure {
    pub place: Place,
    pub message: String,
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}: {}", self.place, self.message.replace('\n', "\n  "))
    }
}

/// An `expect` step as it is written, and as it would pass.
pub struct Revision {
    pub place: Place,
    pub old: Value,
    pub new: Value,
}

pub(super) fn at(place: &Place) -> impl Fn(String) -> Failure {
    |message| Failure { place: place.clone(), message }
}

impl Scenario {
    /// The clock at its start.
    pub fn clock(&self) -> Clock {
        Clock::new(self.now.unwrap_or(START))
    }

    /// A simulator with its CRDs.
    pub(super) async fn simulator(&self, clock: &Clock) -> Result<Arc<dyn Stage>, Failure> {
        let stage = Arc::new(MemoryCluster::new(clock.clone(), 1));
        let crds: Vec<_> = self.crds.iter().map(|crd| &**crd).collect();
        Client::new(stage.clone()).apply_all(&crds).await.map_err(|(_, e)| at(&Place::file(&self.file))(e.message))?;
        Ok(stage)
    }

    /// All that comes before the plugin starts.
    pub(super) async fn set_up(&self, plugin: &Plugin, stage: Arc<dyn Stage>, clock: Clock) -> Result<World, Failure> {
        let mut world = World::new(plugin, stage, clock);
        world.config.limits = self.limits.clone();
        world.reach = (!self.namespaces.is_empty()).then(|| Reach::Only(self.namespaces.iter().cloned().collect()));
        for (place, step) in &self.setup {
            change(&mut world, place, step).await.map_err(at(place))?;
        }
        let given: Vec<_> = self.given.iter().map(|(_, object)| object).collect();
        world.client.apply_all(&given).await.map_err(|(position, error)| at(&self.given[position].0)(error.message))?;
        Ok(world)
    }

    pub(super) async fn start(&self, world: &mut World) -> Result<(), Failure> {
        let failed = at(&self.steps[0].0);
        world.start().await.map_err(&failed)?;
        world.settle().await.map_err(failed)
    }

    /// Plays it to its first failure or, given `revisions`, past any that revising an `expect` would mend.
    pub(super) async fn play(
        &self,
        world: &mut World,
        mut revisions: Option<&mut Vec<Revision>>,
    ) -> Result<(), Failure> {
        self.start(world).await?;
        for (place, step) in &self.steps {
            let Step::Expect(expectation) = step else {
                perform(world, place, step).await?;
                continue;
            };
            let logs = world.journal().logs.iter().rev().take(LOG_LINES).rev().cloned().collect::<Vec<_>>();
            let verdict = expect::check(world, expectation).await.map_err(at(place))?;
            let old = serde_json::json!(expectation);
            let mut lines = world.gaps();
            match &mut revisions {
                Some(revisions) if lines.is_empty() && old != verdict.updated => {
                    revisions.push(Revision { place: place.clone(), old, new: verdict.updated });
                }
                _ => lines.extend(verdict.mismatches),
            }
            if !lines.is_empty() {
                lines.extend(logs.iter().map(|log| format!("log: {}", log["message"])));
                return Err(at(place)(format!("not as expected\n{}", lines.join("\n"))));
            }
        }
        Ok(())
    }
}

/// Does a step, and lets the plugin settle.
pub(super) async fn perform(world: &mut World, place: &Place, step: &Step) -> Result<(), Failure> {
    let steps = if let Step::Together(steps) = step { steps } else { std::slice::from_ref(step) };
    for step in steps {
        change(world, place, step).await.map_err(at(place))?;
    }
    world.settle().await.map_err(at(place))
}

async fn change(world: &mut World, place: &Place, step: &Step) -> Result<(), String> {
    match step {
        Step::Apply(objects) => {
            let objects: Vec<_> = objects.0.iter().map(|object| &object.0).collect();
            world.client.apply_all(&objects).await.map_err(|(_, error)| error.message)?;
        }
        Step::Patch(patches) => {
            for (name, patch) in patches {
                world.client.patch(name, patch.clone().into()).await.map_err(|error| error.message)?;
            }
        }
        Step::Delete(names) => {
            for name in &names.0 {
                world.client.delete(name).await.map_err(|error| error.message)?;
            }
        }
        Step::Advance(lapse) => world.advance(lapse.0).await?,
        Step::Settings(patch) => world.merge_settings(patch.clone()).await?,
        Step::Secrets(secrets) => {
            let names = world.config.secrets.clone();
            for (name, secret) in secrets {
                let value = secret.as_ref().map(|secret| match secret {
                    Secret::Text(text) => Ok(text.clone().into()),
                    Secret::File { file } => fs::read(place.resolve(file))
                        .map_err(|error| format!("cannot read {}: {error}", file.display())),
                });
                world.set_secret(name, value.transpose()?);
            }
            if world.config.secrets != names {
                world.load().await?;
            }
        }
        Step::Replies(replies) => world.add_replies(replies.clone()),
        Step::Restart => {
            world.stop().await;
            world.start().await?;
        }
        Step::Stop => world.stop().await,
        Step::Start => world.start().await?,
        Step::Together(_) | Step::Expect(_) => {}
    }
    Ok(())
}

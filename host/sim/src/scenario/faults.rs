//! Repeats a scenario with each fault at each write, and requires the same state.

use std::{collections::BTreeMap, time::Duration};

use super::{
    Failure, Place, Scenario,
    file::Step,
    play::{at, perform},
    state::State,
};
use crate::world::{Plugin, World, fault::Fault};

/// How far the clock may move after the last step, for a plugin that has chosen to wait.
const GRACE: Duration = Duration::from_secs(600);

/// The world after the start or a step.
struct Milestone {
    state: State,
    errors: BTreeMap<String, String>,
    /// A key is failing or has asked to run again soon, or the host is stopped.
    is_waiting: bool,
}

impl Milestone {
    fn differences(&self, other: &Self) -> Vec<String> {
        let errors = other.errors.iter().filter(|_| self.errors.is_empty());
        let errors = errors.map(|(key, error)| format!("{key:?} fails: {error}"));
        self.state.differences(&other.state).into_iter().chain(errors).collect()
    }
}

impl Scenario {
    /// Returns how many runs that took.
    pub(super) async fn play_with_faults(&self, plugin: &Plugin) -> Result<usize, Failure> {
        let (mut world, mut milestones) = (self.simulated(plugin).await?, vec![]);
        for (place, step) in self.moves() {
            self.make_move(&mut world, place, step).await?;
            milestones.push(self.milestone(&world).await.map_err(at(place))?);
        }
        let (attempts, mut runs) = (world.tap.injector.attempts.lock().clone(), 0);
        let end = self.wait_out(&mut world).await?;
        world.stop().await;
        for (position, attempt) in attempts.iter().enumerate() {
            for fault in Fault::ALL.into_iter().filter(|fault| attempt.to_cluster || *fault != Fault::Conflict) {
                let mut world = self.simulated(plugin).await?;
                *world.tap.injector.plan.lock() = Some((position, fault));
                let played = self.follow(&mut world, &milestones, &end).await;
                world.stop().await;
                played.map_err(|Failure { place, message }| {
                    let message = format!("after {fault} write {} ({}), {message}", position + 1, attempt.line);
                    Failure { place, message }
                })?;
                runs += 1;
            }
        }
        Ok(runs)
    }

    pub(super) async fn simulated(&self, plugin: &Plugin) -> Result<World, Failure> {
        let clock = self.clock();
        self.set_up(plugin, self.simulator(&clock).await?, clock).await
    }

    /// The start, and then each step that changes something.
    fn moves(&self) -> impl Iterator<Item = (&Place, Option<&Step>)> {
        let steps = self.steps.iter().filter(|(_, step)| !matches!(step, Step::Expect(_)));
        [(&self.steps[0].0, None)].into_iter().chain(steps.map(|(place, step)| (place, Some(step))))
    }

    async fn make_move(&self, world: &mut World, place: &Place, step: Option<&Step>) -> Result<(), Failure> {
        match step {
            Some(step) => perform(world, place, step).await,
            None => self.start(world).await,
        }
    }

    async fn milestone(&self, world: &World) -> Result<Milestone, String> {
        Ok(Milestone {
            state: State::of(world, &self.varies).await?,
            errors: world.errors(),
            is_waiting: is_waiting(world) || !world.errors().is_empty(),
        })
    }

    async fn wait_out(&self, world: &mut World) -> Result<Milestone, Failure> {
        let failed = at(&self.steps[self.steps.len() - 1].0);
        world.advance(GRACE).await.map_err(&failed)?;
        self.milestone(world).await.map_err(failed)
    }

    /// Each milestone must be met, or a later step could hide a fault. Only a plugin that waits may be late or early,
    /// and it must then reach `end`.
    async fn follow(&self, world: &mut World, milestones: &[Milestone], end: &Milestone) -> Result<(), Failure> {
        for (number, ((place, step), expected)) in (1..).zip(self.moves().zip(milestones)) {
            self.make_move(world, place, step).await?;
            let is_waiting = expected.is_waiting || is_waiting(world);
            if world.tap.injector.plan.lock().is_some() || (is_waiting && number < milestones.len()) {
                continue;
            }
            let mut lines = expected.differences(&self.milestone(world).await.map_err(at(place))?);
            if is_waiting && !lines.is_empty() {
                lines = end.differences(&self.wait_out(world).await?);
            }
            if !lines.is_empty() {
                lines.extend(world.gaps());
                return Err(at(place)(format!("the state is not the same\n{}", lines.join("\n"))));
            }
        }
        Ok(())
    }
}

fn is_waiting(world: &World) -> bool {
    world.status().is_none() || world.next_requeue().is_some_and(|due| due <= world.tap.clock.now() + GRACE)
}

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
    requeues: BTreeMap<String, String>,
    errors: BTreeMap<String, String>,
}

impl Scenario {
    /// Returns how many runs that took.
    pub(super) async fn play_with_faults(&self, plugin: &Plugin) -> Result<usize, Failure> {
        let (mut world, mut milestones) = (self.simulated(plugin).await?, vec![]);
        for (place, step) in self.moves() {
            self.make_move(&mut world, place, step).await?;
            let state = State::of(&world, &self.varies).await.map_err(at(place))?;
            milestones.push(Milestone { state, requeues: world.requeues(), errors: world.errors() });
        }
        world.stop().await;
        let (attempts, mut runs) = (world.tap.injector.attempts.lock().clone(), 0);
        for (position, attempt) in attempts.iter().enumerate() {
            for fault in Fault::ALL.into_iter().filter(|fault| attempt.to_cluster || *fault != Fault::Conflict) {
                let mut world = self.simulated(plugin).await?;
                *world.tap.injector.plan.lock() = Some((position, fault));
                let played = self.follow(&mut world, &milestones).await;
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

    /// Each milestone must be met, or a later step could hide a fault. Only a plugin that waits may be late.
    async fn follow(&self, world: &mut World, milestones: &[Milestone]) -> Result<(), Failure> {
        for (number, ((place, step), expected)) in (1..).zip(self.moves().zip(milestones)) {
            self.make_move(world, place, step).await?;
            if world.tap.injector.plan.lock().is_some() {
                continue;
            }
            let deadline = world.tap.clock.now() + GRACE;
            loop {
                let state = State::of(world, &self.varies).await.map_err(at(place))?;
                let mut lines = expected.state.differences(&state);
                let errors = world.errors().into_iter().filter(|_| expected.errors.is_empty());
                lines.extend(errors.map(|(key, error)| format!("{key:?} fails: {error}")));
                let waits = world.requeues() != expected.requeues;
                if lines.is_empty() || (waits && number < milestones.len()) {
                    break;
                }
                let Some(due) = world.next_timer().filter(|due| waits && *due <= deadline) else {
                    lines.extend(world.gaps());
                    return Err(at(place)(format!("the state is not the same\n{}", lines.join("\n"))));
                };
                world.advance(due - world.tap.clock.now()).await.map_err(at(place))?;
            }
        }
        Ok(())
    }
}

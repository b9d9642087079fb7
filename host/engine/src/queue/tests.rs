use std::collections::HashSet;

use tokio::time::advance;

use super::{
    Why::{Listed, Period},
    *,
};

fn drain(queue: &Queue) -> Vec<String> {
    let run = |turn: Turn| (turn.key.to_string(), turn.finish(Next::Nothing)).0;
    std::iter::from_fn(|| queue.pop(1, None).map(run)).collect()
}

#[tokio::test(start_paused = true)]
async fn changes_go_first_but_background_work_gets_turns() {
    let queue = Queue::default();
    ["x", "y", "e"].into_iter().for_each(|key| queue.push(key.into(), Why::Everything));
    ["a", "b", "c", "d", "e", "a"].into_iter().for_each(|key| queue.push(key.into(), Period));
    assert_eq!(drain(&queue), ["a", "b", "c", "x", "d", "e", "y"]);
}

#[tokio::test(start_paused = true)]
async fn retries_back_off_until_a_change_or_a_success() {
    let queue = Queue::default();
    queue.push("a".into(), Period);
    for expected in [5, 10, 20] {
        queue.pop(1, None).unwrap().finish(Next::Retry);
        assert_eq!(queue.fire_timers(), Some(Instant::now() + Duration::from_millis(expected)));
        queue.push("a".into(), Period);
    }
    queue.pop(1, None).unwrap().finish(Next::After(Duration::ZERO));
    queue.pop(1, None).unwrap().finish(Next::Retry);
    assert_eq!(queue.fire_timers(), Some(Instant::now() + FIRST_RETRY));
}

#[tokio::test(start_paused = true)]
async fn a_hot_key_is_slowed_and_not_dropped() {
    let queue = Queue::default();
    queue.push("a".into(), Period);
    let burst = std::iter::from_fn(|| queue.pop(1, None).map(drop)).count();
    assert_eq!((burst, queue.depth().queued), (KEY_RATE.burst as usize + 1, 1));
    advance(KEY_RATE.interval).await;
    queue.fire_timers();
    assert_eq!(drain(&queue), ["a"]);
}

#[tokio::test(start_paused = true)]
async fn a_gate_lets_only_its_key_run() {
    let (queue, gate) = (Queue::default(), Key::from("gate"));
    queue.push("a".into(), Period);
    assert!(queue.pop(4, Some(&gate)).is_none());
    queue.push(gate.clone(), Period);
    queue.pop(4, Some(&gate)).unwrap().finish(Next::Nothing);
    assert_eq!(drain(&queue), ["a"]);
}

#[tokio::test(start_paused = true)]
async fn no_key_overlaps_itself_and_every_push_is_followed_by_a_run() {
    let mut random = fastrand::Rng::with_seed(3);
    let queue = Queue::default();
    let (mut owed, mut running) = (HashSet::<Key>::new(), Vec::<Turn>::new());
    for _ in 0..50_000 {
        match random.u8(..10) {
            0..3 => {
                let key = Key::from(random.u8(..8).to_string());
                owed.insert(key.clone());
                queue.push(key, if random.bool() { Period } else { Listed });
            }
            3..6 => running.extend(queue.pop(4, None).inspect(|turn| {
                assert!(running.len() < 4 && running.iter().all(|other| other.key != turn.key));
                owed.remove(&turn.key);
            })),
            6..9 if !running.is_empty() => {
                let turn = running.swap_remove(random.usize(..running.len()));
                let next = random.choice([Next::Nothing, Next::Retry, Next::After(KEY_RATE.interval)]).unwrap();
                owed.extend((!matches!(next, Next::Nothing)).then(|| turn.key.clone()));
                turn.finish(next);
            }
            _ => _ = (advance(Duration::from_millis(10)).await, queue.fire_timers()),
        }
    }
    running.clear();
    advance(LONGEST_RETRY).await;
    queue.fire_timers();
    drain(&queue).iter().for_each(|key| _ = owed.remove(&**key));
    let depth = queue.depth();
    assert_eq!((owed.len(), depth.queued, depth.running, depth.delayed), (0, 0, 0, 0));
}

#[tokio::test(start_paused = true)]
async fn a_key_that_several_lists_yield_runs_once() {
    let queue = Queue::default();
    ["b", "c", "a", "b", "c"].into_iter().for_each(|key| queue.push(key.into(), Listed));
    queue.push_invented("a".into(), Listed);
    assert_eq!((queue.depth().queued, drain(&queue)), (3, ["a", "b", "c"].map(String::from).into()));
}

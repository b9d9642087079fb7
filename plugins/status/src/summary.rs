//! The whole status, and whether it is worth a write.

use davit_sdk::{Result, Timestamp, condition};

use crate::{
    conditions,
    kinds::{IngressController, OperatorStatus},
    related::{self, Present},
    settings::Settings,
    versions::Rollout,
};

/// The status to write, or `None` if the stored one says the same. Every write brings another pass, so that is what
/// ends the loop.
pub fn next(
    settings: &Settings,
    controllers: &[IngressController],
    present: &Present,
    stored: &OperatorStatus,
    now: Timestamp,
) -> Result<Option<OperatorStatus>> {
    let unmanaged = if settings.gateway_api_enabled { conditions::unmanaged_crds(&stored.extension)? } else { None };
    let rollout = Rollout::new(settings, controllers, &stored.versions);

    let mut status = stored.clone();
    for new in [
        conditions::available(controllers),
        conditions::progressing(controllers, &rollout),
        conditions::degraded(controllers, unmanaged),
        conditions::upgradeable(controllers),
        conditions::evaluation(controllers),
    ] {
        condition::set(&mut status.conditions, new, now);
    }
    status.versions = rollout.versions;
    status.related_objects = related::objects(&settings.namespace, present);
    Ok((meaning(&status) != meaning(stored)).then_some(status))
}

/// The status without what does not count: order, and whether a text is empty or absent.
fn meaning(status: &OperatorStatus) -> OperatorStatus {
    let mut status = status.clone();
    let messages = status.conditions.iter_mut().map(|condition| &mut condition.message);
    for text in messages.chain(status.related_objects.iter_mut().map(|object| &mut object.namespace)) {
        text.take_if(|text| text.is_empty());
    }
    status.conditions.sort();
    status.versions.sort();
    status.related_objects.sort();
    status
}

//! One pass over one Application: read, decide, save, and only then send.

use davit_sdk::{Timestamp, event, event::Event, now, prelude::*};

use crate::{
    accept::Sight,
    deliver::Courier,
    kinds::{Application, ApplicationHealth},
    ledger::Ledger,
    link,
    settings::Settings,
    sources,
    stage::Stage,
    text,
};

pub fn reconcile(settings: &Settings, key: &Key) -> Result<Action> {
    let application = Application::api().get(key)?;
    let Some(record) = ApplicationHealth::api().get(key)? else {
        return match application.filter(|application| is_of_interest(settings, application)) {
            Some(application) => follow(settings, &application, ApplicationHealth::new(key), Ok(None)),
            None => Ok(Done),
        };
    };
    let ledger = record.ledger();
    let uid = ledger.as_ref().ok().and_then(Option::as_ref).map(|ledger| &*ledger.uid).or(record.owner());
    let is_its_own = |application: &Application| uid.is_none_or(|uid| uid == application.metadata.uid);
    let application = match application.filter(is_its_own) {
        Some(application) if !record.is_being_deleted() => Some(application),
        // The two watches are not in step, and `inactive` cannot be taken back.
        _ => Application::api().live().get(key)?.filter(is_its_own),
    };
    match application {
        Some(application) if !record.is_being_deleted() => follow(settings, &application, record, ledger),
        application => {
            let ledger = ledger.ok().flatten().unwrap_or_else(|| Ledger::new(record.owner().unwrap_or_default()));
            clean_up(settings, record, ledger, application.is_none_or(|application| application.is_being_deleted()))
        }
    }
}

fn is_of_interest(settings: &Settings, application: &Application) -> bool {
    !application.is_being_deleted()
        && (!application.deployment_url().is_empty() || sources::is_on(&settings.site, application))
}

fn follow(
    settings: &Settings,
    application: &Application,
    mut record: ApplicationHealth,
    stored: Result<Option<Ledger>>,
) -> Result<Action> {
    let sight = Sight { settings, application, link: link::to_argocd(settings, application)?, now: now() };
    let unreadable = stored.as_ref().err().map(ToString::to_string);
    // A record without a ledger is upstream's, or was damaged: what holds now may well have been reported.
    let adopt = || sight.adopt(!record.is_stored() && sight.is_recent(), &record.status.last_healthy_revision);
    let mut ledger = stored.ok().flatten().unwrap_or_else(adopt);
    sight.accept(&mut ledger);
    let refused = if ledger.deployment.is_none() { text::cut(application.deployment_url(), 512) } else { "" };
    let is_newly_refused = std::mem::replace(&mut ledger.invalid_url, refused.into()) != refused && !refused.is_empty();

    let courier = Courier::new(settings, application);
    let dropped = ledger.trim();
    record.save_for(Some(application), &ledger)?;
    dropped.iter().for_each(|item| courier.dropped(item, "too much is waiting to be sent"));
    if let Some(why) = unreadable {
        event::warning(application, "LedgerReset", format!("the ledger is unreadable, and starts anew: {why}"));
    }
    if is_newly_refused {
        let message = format!("{refused:?} is not of the form {}/repos/OWNER/REPO/deployments/ID", settings.site.api);
        let event = Event::new(Application::kind(), application, "InvalidDeploymentURL", message);
        event.warning().source(Stage::Running.source(false)).emit();
    }
    if let Some(revision) = sight.healthy_revision() {
        record.set_last_healthy_revision(revision)?;
    }

    let next = courier.deliver(&mut record, &mut ledger)?;
    Ok(next.into_iter().chain(sight.settles_at().filter(|at| *at > sight.now)).min().map_or(Done, again_at))
}

/// Sends what is left, and lets the record go. A namesake of the Application is seen once it has gone.
fn clean_up(settings: &Settings, mut record: ApplicationHealth, mut ledger: Ledger, is_gone: bool) -> Result<Action> {
    let metadata = Meta { uid: ledger.uid.clone(), ..Meta::new(&record.metadata.namespace, &record.metadata.name) };
    let application = Application { metadata, ..Application::default() };
    if is_gone {
        ledger.queue_deleting(now());
    }
    if !ledger.outbox.is_empty() {
        ledger.draining_since.get_or_insert_with(now);
        record.save(&ledger)?;
        if let Some(next) = Courier::new(settings, &application).deliver(&mut record, &mut ledger)? {
            return Ok(again_at(next));
        }
    }
    if record.is_held() {
        ledger.deployment = None;
        record.save(&ledger)?;
    }
    if !record.is_being_deleted() {
        ApplicationHealth::api().delete(&record)?;
    }
    Ok(Done)
}

fn again_at(time: Timestamp) -> Action {
    Again(now().duration_until(time).try_into().unwrap_or_default())
}

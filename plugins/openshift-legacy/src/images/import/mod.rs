//! Resolves the external tags of an ImageStream to digests: once for each change, and again and again if scheduled.

mod fetch;
mod history;
mod local;
mod native;
mod schedule;
mod tags;

use davit_sdk::prelude::*;

use self::schedule::Schedule;
use super::registry;
use crate::{
    frame::Part,
    kinds::Secret,
    loose::{Image, ImageStream},
    server,
    settings::Settings,
};

pub const NAME: &str = "openshift.io/image-import";
/// When the stream was last imported.
const CHECKED: &str = "openshift.io/image.dockerRepositoryCheck";

pub fn declare(settings: &Settings) -> Result<Part> {
    let limit = settings.max_images_bulk_imported_per_repository.unwrap_or_default();
    ensure!(limit >= -1, "maxImagesBulkImportedPerRepository: must be a number of images, or -1 for all");
    Ok(registry::wants(settings)?
        // Slow registries must leave room for the other controllers.
        .controller(Controller::of(NAME, reconcile).workers(5))
        .right(Right::to::<ImageStream>(&["patch"]))
        .right(Right::to::<ImageStream>(&["update"]).subresource("status"))
        .right(Right::to::<Image>(&["create"]))
        .right(Right::to::<Secret>(&["list"]))
        .right(Right::on("image.openshift.io", "imagestreamimports", true, &["create"]).optional())
        .right(server::review_right())
        .right(Right::events()))
}

/// What a pass did.
struct Pass {
    has_imported: bool,
    /// A tag waits for another stream.
    is_waiting: bool,
}

fn reconcile(settings: &Settings, stream: ImageStream) -> Result<Action> {
    if stream.metadata.deletion_timestamp.is_some() {
        return Ok(Done);
    }
    let schedule = Schedule::of(settings, &stream);
    let has_turn = schedule.as_ref().map_or(Ok(false), Schedule::take_turn)?;
    let pass = match server::IMAGES.is_native()? {
        true => native::import(&stream, has_turn)?,
        false => local::import(settings, &stream, has_turn)?,
    };
    let next_turn = schedule.map(|schedule| schedule.advance(has_turn, pass.has_imported)).transpose()?;
    Ok(next_turn.into_iter().chain(pass.is_waiting.then_some(local::RECHECK)).min().map_or(Done, Again))
}

//! Gives each namespace its own block of UIDs and its own SELinux MCS label.

mod bitmap;
mod ledger;
mod mcs;
mod uids;

use std::time::Duration;

use davit_sdk::{event, prelude::*};

use self::{
    ledger::{Ledger, RangeAllocation},
    mcs::Labels,
    uids::{Block, Blocks},
};
use super::AllocatorSettings;
use crate::{
    frame::Part,
    kinds::{Namespace, as_read},
    settings::Settings,
};

pub const NAME: &str = "openshift.io/namespace-security-allocation";

const UID_RANGE: &str = "openshift.io/sa.scc.uid-range";
const GROUPS: &str = "openshift.io/sa.scc.supplemental-groups";
const MCS: &str = "openshift.io/sa.scc.mcs";
const MANAGER: &str = "cluster-policy-controller";

/// The key that rebuilds the ledger. No namespace has a slash in its name.
const REPAIR: &str = "ledger/repair";
const UID_RANGE_POINTER: &str = "/metadata/annotations/openshift.io~1sa.scc.uid-range";
const BY_BLOCK: &str = "uid-range";

pub fn declare(settings: &Settings) -> Result<Part> {
    let AllocatorSettings { uid_allocator_range, mcs_allocator_range, mcs_labels_per_project: stride } =
        &settings.security_allocator;
    let blocks = Blocks::parse(uid_allocator_range).context("securityAllocator.uidAllocatorRange")?;
    let labels = Labels::parse(mcs_allocator_range).context("securityAllocator.mcsAllocatorRange")?;
    ensure!(*stride > 0, "securityAllocator.mcsLabelsPerProject: with 0, all namespaces would share one label");
    let stride = u64::from(*stride);

    let reconcile = move |_: &Settings, key: &Key| match key.as_str() {
        REPAIR => Ledger::repair(&blocks).map(|_| Done),
        _ => allocate(key, &blocks, |index| labels.nth(u64::from(index) * stride)),
    };
    let controller = Controller::new(NAME, reconcile)
        .watch(Watch::of::<Partial<Namespace>>().on_paths(&[UID_RANGE_POINTER]).index(BY_BLOCK, UID_RANGE_POINTER))
        .watch(Watch::of::<RangeAllocation>().named(ledger::NAME).on_paths(&["/range"]).to_key(REPAIR))
        .startup_key(REPAIR)
        .every(Duration::from_secs(8 * 3600), REPAIR)
        // A repair between the two writes of an allocation would free the block that it is giving out.
        .workers(1);
    Ok(Part::new()
        .controller(controller)
        .right(Right::to::<Namespace>(&["patch"]))
        .right(Right::to::<RangeAllocation>(&["create"]))
        .right(Right::to::<RangeAllocation>(&["patch"]).named(&[ledger::NAME]))
        .right(Right::events())
        .field_manager(MANAGER))
}

fn allocate(key: &Key, blocks: &Blocks, label_of: impl Fn(u32) -> String) -> Result<Action> {
    let Some(namespace) = Partial::<Namespace>::api().get(key)? else { return Ok(Done) };
    let held = &namespace.metadata.annotations;
    if let Some(value) = held.get(UID_RANGE) {
        if Block::parse(value).is_none() {
            let message =
                format!("{UID_RANGE}: {value:?} is neither start/size nor start-end; remove it to get a block");
            event::warning(&namespace, "InvalidUIDRange", message);
        }
        return Ok(Done);
    }

    // The ledger first: a crash before the namespace is written wastes a block, but never gives one twice.
    let Some(index) = Ledger::read(blocks)?.take_lowest(|index| is_held(blocks.nth(index)))? else {
        let message = format!("the UID range {blocks} is used up; widen securityAllocator.uidAllocatorRange");
        event::warning(&namespace, "UIDRangeFull", &message);
        bail!(message);
    };
    let block = blocks.nth(index).to_string();
    let wanted = [(UID_RANGE, block.clone()), (GROUPS, block.clone()), (MCS, label_of(index))];
    let annotations = wanted.map(|(key, value)| (key.into(), held.get(key).cloned().unwrap_or(value))).into();
    let metadata = Meta { annotations, ..as_read(&namespace.metadata) };
    match Namespace::api().manager(MANAGER).apply(&Namespace { metadata }) {
        Ok(_) => event::normal(&namespace, "CreatedSCCRanges", format!("namespace {key} was given the UIDs {block}")),
        Err(error) if error.cause() == Cause::NotFound => {}
        Err(error) => return Err(error.into()),
    }
    Ok(Done)
}

/// Whether a namespace came with this block, as one restored from a backup does. The ledger learns that only in a repair.
fn is_held(block: Block) -> Result<bool> {
    for spelling in block.spellings() {
        if Partial::<Namespace>::api().indexed(BY_BLOCK, &spelling).items().next().transpose()?.is_some() {
            return Ok(true);
        }
    }
    Ok(false)
}

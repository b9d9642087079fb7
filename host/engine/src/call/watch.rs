//! Watches that a plugin adds at run time.

use davit_contract::{Cause, Changes, Error, Keys, Kind, Scope, Watch};

use super::Call;
use crate::{
    description::{check_key, check_kind},
    grant::{Access, watch_right},
};

/// For a plugin, counting one for each namespace. Each may be a connection and a cache.
const MAX_FEEDS: usize = 2048;
/// For a plugin. Each makes every change to that kind dearer for all plugins.
const MAX_OF_A_KIND: usize = 64;

impl Call {
    pub(super) async fn watch_metadata(&self, kind: Kind, key: String) -> Result<(), Error> {
        check_kind(&kind).and(check_key(&key)).map_err(|why| Cause::Invalid.error(why))?;
        let (account, none) = (self.account(), String::new);
        let mut watch = Watch {
            kind,
            scope: Scope::Granted,
            labels: none(),
            fields: none(),
            metadata_only: true,
            optional: true,
            changes: Changes::Any,
            keys: Keys::Constant(key),
            indexes: vec![],
        };
        let kind = &watch.kind;
        if account.config().grants.reach_of(&watch_right(&watch)).is_nowhere() {
            for verb in ["get", "list", "watch"] {
                account.check(
                    &Access { verb, group: kind.group(), plural: &kind.plural, subresource: "", name: "" },
                    "",
                )?;
            }
        }
        // As the server names it, or each spelling would get a cache of its own.
        watch.kind = self.served(kind, "").await?.kind.clone();
        if self.controller.watches.read().iter().any(|known| known.declared == watch) {
            return Ok(());
        }
        account.pace().await;

        let (config, mut added) = (account.config(), self.controller.code.added.lock());
        let feeds = config.grants.reach_of(&watch_right(&watch)).into_namespaces().len();
        if added.values().map(|(_, feeds)| feeds).sum::<usize>() + feeds > MAX_FEEDS {
            return Err(Cause::OverLimit.error(format!("a plugin may add {MAX_FEEDS} watches")));
        }
        let of_kind = added.entry(watch.kind.plural.clone()).or_default();
        if of_kind.0 == MAX_OF_A_KIND {
            return Err(Cause::OverLimit.error(format!("a plugin may add {MAX_OF_A_KIND} watches of one kind")));
        }
        if self.controller.add_watch(watch, &config.grants) {
            *of_kind = (of_kind.0 + 1, of_kind.1 + feeds);
        }
        Ok(())
    }
}

"""Keeps a Secret with the data of each ConfigMap labelled `mirror=true`."""

import json
from typing import Any

from componentize_py_types import Err
from wit_world import exports
from wit_world.imports import cluster
from wit_world.imports import declarations as declare
from wit_world.imports.types import Cause, Kind

CONFIG_MAP = Kind("v1", "ConfigMap", "configmaps")
SECRET = Kind("v1", "Secret", "secrets")

Object = dict[str, Any]


class Plugin(exports.Plugin):
    """The contract's exports. componentize-py finds the class by its name."""

    def identify(self) -> declare.About:
        no_settings = {"type": "object", "additionalProperties": False}
        return declare.About(version="0.1.0", settings_schema=json.dumps(no_settings).encode())

    def describe(self, settings: bytes) -> declare.Description:
        if unknown := list(json.loads(settings)):
            raise Err(f"unknown key `{unknown[0]}`")
        sources = watch(CONFIG_MAP, declare.Keys_Itself(), labels="mirror=true")
        copies = watch(SECRET, declare.Keys_Owner(CONFIG_MAP))
        controller = declare.Controller(
            "mirror", None, [sources, copies], workers=None, startup_key=None, periodic_keys=[], resync=None
        )
        right = declare.Right("", "secrets", ["create", "patch"], [], declare.Scope_Granted(), optional=False)
        limits = declare.Limits(memory=None, cpu=None, timeout=None)
        return declare.Description(
            [controller], [right], http=[], dns=[], finalizers=[], field_managers=[], limits=limits
        )

    def reconcile(self, controller: str, key: str) -> declare.Outcome:
        try:
            return mirror(*key.split("/"))
        except Err as error:
            return declare.Outcome_Retry(error.value.message)

    def map_keys(self, controller: str, watch: int, object: bytes) -> list[str]:
        raise Err("no watch has custom keys")

    def index_values(self, controller: str, index: str, object: bytes) -> list[str]:
        raise Err("no watch has an index")


def mirror(namespace: str, name: str) -> declare.Outcome:
    source = get(cluster.Target(CONFIG_MAP, namespace, name, ""), cluster.Source.WATCHED)
    if source is None:
        return declare.Outcome_Done()
    uid, target = source["metadata"]["uid"], cluster.Target(SECRET, namespace, name, "")

    existing = get(target, cluster.Source.AUTO, metadata_only=True)
    if existing and all(owner["uid"] != uid for owner in existing["metadata"].get("ownerReferences", [])):
        return declare.Outcome_Retry(f"Secret {namespace}/{name} belongs to something else")

    owner = {"apiVersion": "v1", "kind": "ConfigMap", "name": name, "uid": uid, "controller": True}
    secret = {
        "apiVersion": "v1",
        "kind": "Secret",
        "metadata": {"namespace": namespace, "name": name, "ownerReferences": [owner]},
    }
    secret |= {to: source[field] for field, to in [("data", "stringData"), ("binaryData", "data")] if field in source}
    cluster.write(target, cluster.Operation_Apply(True), json.dumps(secret, ensure_ascii=False).encode(), None)
    return declare.Outcome_Done()


def get(target: cluster.Target, source: cluster.Source, *, metadata_only: bool = False) -> Object | None:
    """The object, or None if there is none."""
    try:
        found: Object = json.loads(cluster.get(target, cluster.Read(source, metadata_only)))
    except Err as error:
        if error.value.cause == Cause.NOT_FOUND:
            return None
        raise
    return found


def watch(kind: Kind, keys: declare.Keys, labels: str = "") -> declare.Watch:
    """Whole objects in the granted namespaces, where any change counts."""
    return declare.Watch(
        kind,
        declare.Scope_Granted(),
        labels,
        fields="",
        metadata_only=False,
        optional=False,
        changes=declare.Changes_Any(),
        keys=keys,
        indexes=[],
    )

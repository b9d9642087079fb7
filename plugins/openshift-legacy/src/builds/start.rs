//! From a New Build to its pod. The steps work on a copy, which the pod is given.

use std::time::Duration;

use davit_sdk::{OwnerReference, anyhow::Error, event, name::is_object_name, prelude::*};
use serde_json::{Value, json};

use super::{
    Strategy, environment, follow,
    model::{self, Phase},
    pod,
    status::{self, Verdict},
};
use crate::{
    accounts::ServiceAccount,
    images::{Logins, Source, resolve},
    json::Json,
    kinds::{ConfigMap, Secret},
    loose::{Build, Pod},
    server,
    settings::Settings,
};

const POD_NAME: &str = "openshift.io/build.pod-name";
const RECHECK: Duration = Duration::from_secs(10);

pub fn start(settings: &Settings, build: &Build) -> Result<Action> {
    match prepare(settings, build).and_then(|pod| create(build, &pod)) {
        Ok(pod) => finish(settings, build, &pod),
        Err(error) => set_back(build, error),
    }
}

/// What follows the pod's creation. All that it needs is in the pod, so it can be done after a crash.
pub fn finish(settings: &Settings, build: &Build, pod: &Pod) -> Result<Action> {
    if let Err(error) = pod::files(settings).into_iter().try_for_each(|files| add_files(build, pod, files)) {
        return set_back(build, error);
    }
    let given = pod.spec["containers"][0]["env"].with("name", "BUILD")["value"].text().replace("$$", "$");
    let output = serde_json::from_str::<Build>(&given).unwrap_or_default().spec["output"].clone();
    let mut new = build.clone();
    new.metadata.annotations.insert(POD_NAME.into(), pod.metadata.name.clone());
    new.status.put("outputDockerImageReference", output["to"]["name"].clone());
    if output["pushSecret"].is_object() {
        *new.spec.at("output/pushSecret") = output["pushSecret"].clone();
    }
    follow::follow(build, new, Some(pod))
}

/// Records why a step failed, if it says so with a [`Verdict`].
fn set_back(build: &Build, error: Error) -> Result<Action> {
    let Some(verdict) = error.downcast_ref::<Verdict>().cloned() else { return Err(error) };
    status::record(build, build.clone(), verdict.clone(), None)?;
    match verdict.reason {
        _ if verdict.phase.is_terminal() => Ok(Done),
        "CannotCreateBuildPodSpec" => Ok(Failed(verdict.to_string())),
        "InvalidOutputReference" | "InvalidImageReference" | "GenericBuildFailed" => Ok(Again(RECHECK)),
        _ => Err(anyhow!("{verdict}")),
    }
}

/// Gives an error its reason, unless it came from a call that may succeed the next time.
pub fn because(phase: Phase, reason: &'static str) -> impl Fn(Error) -> Error {
    move |error| match error.downcast_ref().is_some_and(server::is_passing) {
        true => error,
        false => Error::msg(Verdict::new(phase, reason, format!("{error:#}"))),
    }
}

fn prepare(settings: &Settings, build: &Build) -> Result<Pod> {
    // Whoever sends a binary build its input cannot wait.
    let unless_binary = if build.is_binary() { Phase::Failed } else { Phase::New };
    let (mut copy, namespace) = (build.clone(), &*build.metadata.namespace);
    let strategy = allowed_strategy(settings, build).map_err(because(Phase::New, "CannotCreateBuildPodSpec"))?;
    copy.status = json!({"phase": "New", "config": build.status["config"]});
    copy.spec.fill("serviceAccount", "builder");
    copy.spec.at("strategy").fill(model::strategy_key(&build.spec), json!({}));
    resolve_output(settings, &mut copy).map_err(because(unless_binary, "InvalidOutputReference"))?;
    model::resolve_inputs(&mut copy.spec, |from| resolve::required(settings, from, namespace))
        .map_err(because(Phase::New, "InvalidImageReference"))?;
    choose_secrets(&mut copy.spec, namespace).map_err(because(Phase::New, "CannotRetrieveServiceAccount"))?;
    check_inputs(&copy.spec, namespace).map_err(because(unless_binary, "GenericBuildFailed"))?;
    settings.build_defaults.apply(&mut copy.spec);
    settings.build_overrides.apply(&mut copy.spec);
    environment::resolve(&mut copy).map_err(because(Phase::Error, "UnresolvableEnvironmentVariable"))?;
    pod::compose(settings, &copy, strategy).map_err(because(Phase::New, "CannotCreateBuildPodSpec"))
}

fn allowed_strategy(settings: &Settings, build: &Build) -> Result<Strategy> {
    let strategy = model::strategy(&build.spec).context("spec.strategy names no strategy")?;
    let is_allowed = match &settings.allowed_strategies {
        Some(allowed) => allowed.contains(&strategy),
        None => strategy != Strategy::Custom || server::BUILDS.is_native()?,
    };
    ensure!(is_allowed, "the {strategy:?} strategy is not among the controller's `allowedStrategies`");
    Ok(strategy)
}

fn resolve_output(settings: &Settings, build: &mut Build) -> Result<()> {
    let to = &build.spec["output"]["to"];
    if to.is_null() || to["kind"] == "DockerImage" {
        return Ok(());
    }
    let target = Source::of(to, &build.metadata.namespace).filter(|target| target.is_tag);
    let target = target.context("spec.output.to is neither a DockerImage nor an ImageStreamTag such as shop:latest")?;
    let stream = target.read(&build.metadata.namespace)?;
    let stream = stream.with_context(|| format!("the ImageStream {} does not exist", target.stream))?;
    let Some(repository) = stream.repository(settings) else {
        let message = format!("the ImageStream {} has no repository; set `internalRegistryHostname`", target.stream);
        event::warning(build, "InvalidOutput", &message);
        bail!(message);
    };
    let name = format!("{repository}:{}", target.part);
    build.status.put("outputDockerImageReference", &*name);
    *build.spec.at("output/to") = json!({"kind": "DockerImage", "name": name});
    Ok(())
}

fn choose_secrets(spec: &mut Value, namespace: &str) -> Result<()> {
    let name = spec["serviceAccount"].text();
    let account = is_object_name(name).then(|| ServiceAccount::api().get(Key::new(namespace, name))).transpose()?;
    let account = account.flatten().with_context(|| format!("the ServiceAccount {name:?} does not exist"))?;
    let mut secrets = vec![];
    for entry in account.image_pull_secrets.iter().filter(|entry| is_object_name(&entry.name)) {
        let secret = Secret::api().get(Key::new(namespace, &entry.name))?;
        secrets.extend(secret.and_then(|secret| Some((Logins::of(&secret)?, secret.metadata.name))));
    }
    let choose = |holder: &mut Value, image: &str, field: &str| {
        let covering = secrets.iter().find(|(logins, _)| logins.covers(holder[image]["name"].text()));
        holder.fill(field, covering.or(secrets.first()).map(|(_, name)| json!({"name": name})));
    };
    if spec["output"]["to"].is_object() {
        choose(spec.at("output"), "to", "pushSecret");
    }
    let key = model::strategy_key(spec);
    choose(spec.at("strategy").at(key), "from", "pullSecret");
    spec.each("source/images").iter_mut().for_each(|image| choose(image, "from", "pullSecret"));
    Ok(())
}

fn check_inputs(spec: &Value, namespace: &str) -> Result<()> {
    fn missing<'a, K: Resource>(namespace: &str, names: impl Iterator<Item = &'a Value>) -> Result<Vec<String>> {
        let mut missing = vec![];
        for name in names.filter_map(Value::as_str) {
            if !is_object_name(name) || Partial::<K>::api().get(Key::new(namespace, name))?.is_none() {
                missing.push(format!("{} {name:?}", K::kind().name));
            }
        }
        Ok(missing)
    }
    let volumes = || model::options(spec)["volumes"].items().iter().map(|volume| &volume["source"]);
    let inputs =
        |list: &str, field: &'static str| spec["source"][list].items().iter().map(move |input| &input[field]["name"]);
    let secrets = inputs("secrets", "secret").chain(volumes().map(|source| &source["secret"]["secretName"]));
    let maps = inputs("configMaps", "configMap").chain(volumes().map(|source| &source["configMap"]["name"]));
    let missing = [missing::<Secret>(namespace, secrets)?, missing::<ConfigMap>(namespace, maps)?].concat();
    ensure!(missing.is_empty(), "the build needs what does not exist: {}", missing.join(", "));
    Ok(())
}

fn create(build: &Build, pod: &Pod) -> Result<Pod> {
    Pod::api().create(pod).map_err(|error| match error.cause() {
        Cause::AlreadyExists => error.into(),
        _ => {
            event::warning(build, "FailedCreate", format!("cannot create the build's pod: {error}"));
            because(Phase::New, "CannotCreateBuildPod")(error.into())
        }
    })
}

fn add_files(build: &Build, pod: &Pod, pod::Files { suffix, reason, data }: pod::Files) -> Result<()> {
    let key = build.key_of(suffix);
    let metadata = Meta { owner_references: vec![OwnerReference::to(pod)], ..Meta::new(key.namespace(), key.name()) };
    let create = || match ConfigMap::api().create(&ConfigMap { metadata, data }) {
        Err(error) if error.cause() == Cause::AlreadyExists => {
            let stored = Partial::<ConfigMap>::api().get(&key)?;
            ensure!(stored.is_some_and(|map| map.metadata.is_owned_by(pod)), "the ConfigMap {key} is not this build's");
            Ok(())
        }
        created => Ok(created.map(drop)?),
    };
    create().map_err(because(Phase::New, reason))
}

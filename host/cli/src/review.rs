//! Questions for the API server's authentication and authorisation.

use davit_cluster::ApiServer;
use davit_contract::{Error, Kind, Operation};
use davit_engine::{Request, Verb, exchange};
use serde_json::{Value, json};

/// The `UserInfo` of a token, if it is valid.
pub async fn user_of(cluster: &ApiServer, token: &str) -> Result<Option<Value>, Error> {
    let kind = Kind::new("authentication.k8s.io/v1", "TokenReview", "tokenreviews");
    let mut status = ask(cluster, &kind, json!({"token": token})).await?;
    Ok((status["authenticated"] == true).then(|| status["user"].take()))
}

/// `question` is the `spec` of a SubjectAccessReview.
pub async fn is_allowed(cluster: &ApiServer, question: Value) -> Result<bool, Error> {
    let kind = Kind::new("authorization.k8s.io/v1", "SubjectAccessReview", "subjectaccessreviews");
    Ok(ask(cluster, &kind, question).await?["allowed"] == true)
}

async fn ask(cluster: &ApiServer, kind: &Kind, spec: Value) -> Result<Value, Error> {
    let body = json!({"apiVersion": kind.api_version, "kind": kind.name, "spec": spec});
    Ok(exchange::<Value>(cluster, &Request::new(Verb::write(Operation::Create, &body), kind, "")).await?["status"]
        .take())
}

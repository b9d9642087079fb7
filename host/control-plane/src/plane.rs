//! Starting the three programs in order.

use std::{
    fs,
    net::TcpListener,
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

use parking_lot::Mutex;
use serde_json::Value;
use tempfile::TempDir;

use crate::{
    Admin, Error, Storage,
    credentials::Credentials,
    process::{self, PROGRAMS, Process},
};

const START_LIMIT: Duration = Duration::from_secs(120);
const AUDIT_POLICY: &str = r#"{"apiVersion": "audit.k8s.io/v1", "kind": "Policy", "omitStages": ["RequestReceived"],
    "rules": [{"level": "Metadata", "userGroups": ["system:serviceaccounts"]}, {"level": "None"}]}"#;

/// How to start a [`ControlPlane`].
#[derive(Default)]
pub struct Options {
    /// Applied before the controller manager starts, which is slow to notice later CRDs.
    pub crds: Vec<Value>,
    /// For scenarios: nothing makes or needs a `default` ServiceAccount, objects are stored as JSON, and the controller
    /// manager runs only when [told to](ControlPlane::start_controllers).
    pub bare: bool,
    /// Keep an audit log of what ServiceAccounts do.
    pub audit: bool,
    /// Where its folder is made, in place of the system's temporary folder.
    pub parent: Option<PathBuf>,
    /// Where missing programs are installed with micromamba. With `None` they are not.
    pub install: Option<PathBuf>,
}

/// A running control plane. Dropping it ends the programs and removes their data.
pub struct ControlPlane {
    /// The latest started is last. Declared first, so that the folder outlives them.
    processes: Mutex<Vec<Process>>,
    dir: TempDir,
    server_file: PathBuf,
    server_arguments: Vec<String>,
    controllers_file: PathBuf,
    bare: bool,
    storage: Storage,
    credentials: Credentials,
    admin: Admin,
}

impl ControlPlane {
    /// Starts it on free loopback ports, and waits until it is ready.
    pub async fn start(options: Options) -> Result<Self, Error> {
        if let Some(dir) = &options.install {
            process::fetch(dir).await?;
        }
        let [etcd, server, controllers] = PROGRAMS.map(|program| process::find(program, options.install.as_deref()));
        let (etcd, server_file, controllers_file) = (etcd?, server?, controllers?);

        let mut builder = tempfile::Builder::new();
        builder.prefix("davit-dev-").permissions(fs::Permissions::from_mode(0o700));
        let dir = builder.tempdir_in(options.parent.unwrap_or_else(std::env::temp_dir))?;
        let credentials = Credentials::create(dir.path())?;
        let [client_port, peer_port, port] = free_ports()?;
        let url = format!("https://127.0.0.1:{port}");
        fs::write(dir.path().join("admin.kubeconfig"), credentials.kubeconfig(&url, &credentials.admin_token))?;
        fs::write(dir.path().join("host.kubeconfig"), credentials.kubeconfig(&url, &credentials.host_token))?;

        let etcd_arguments = words(&format!(
            "--data-dir=etcd --unsafe-no-fsync --quota-backend-bytes=8589934592 \
             --listen-client-urls=http://127.0.0.1:{client_port} --advertise-client-urls=http://127.0.0.1:{client_port} \
             --listen-peer-urls=http://127.0.0.1:{peer_port}"
        ));
        let mut server_arguments = words(&format!(
            "--etcd-servers=http://127.0.0.1:{client_port} --secure-port={port} \
             --bind-address=127.0.0.1 --advertise-address=127.0.0.1 --endpoint-reconciler-type=none \
             --tls-cert-file=serving.crt --tls-private-key-file=serving.key --token-auth-file=tokens.csv \
             --authorization-mode=RBAC --enable-admission-plugins=OwnerReferencesPermissionEnforcement \
             --service-account-issuer=https://kubernetes.default.svc --service-account-key-file=accounts.pub \
             --service-account-signing-key-file=accounts.key --service-cluster-ip-range=10.96.0.0/16 \
             --allow-privileged --shutdown-watch-termination-grace-period=1s"
        ));
        if options.audit {
            fs::write(dir.path().join("audit.json"), AUDIT_POLICY)?;
            server_arguments.extend(words("--audit-policy-file=audit.json --audit-log-path=audit.log"));
        }
        if options.bare {
            server_arguments
                .extend(words("--disable-admission-plugins=ServiceAccount --storage-media-type=application/json"));
        }

        let admin = Admin::new(&url, &credentials.authority, &credentials.admin_token)?;
        let plane = Self {
            processes: Mutex::new(vec![Process::spawn(PROGRAMS[0], &etcd, dir.path(), &etcd_arguments)?]),
            storage: Storage { client: admin.anonymous().clone(), url: format!("http://127.0.0.1:{client_port}") },
            bare: options.bare,
            admin,
            controllers_file,
            dir,
            server_file,
            server_arguments,
            credentials,
        };
        plane.restart_server().await?;
        plane.admin.apply_all(&options.crds).await?;
        if !plane.bare {
            plane.start_controllers()?;
            plane.wait_for("/api/v1/namespaces/default/serviceaccounts/default").await?;
        }
        Ok(plane)
    }

    /// Starts the controller manager, unless it is running.
    pub fn start_controllers(&self) -> Result<(), Error> {
        if !self.has_controllers() {
            let more = if self.bare { "" } else { ",serviceaccount,clusterrole-aggregation" };
            let arguments = words(&format!(
                "--kubeconfig=admin.kubeconfig --secure-port=0 --leader-elect=false --kube-api-qps=500 \
                 --kube-api-burst=500 --controllers=garbagecollector,namespace{more}"
            ));
            self.processes.lock().push(Process::spawn(PROGRAMS[2], &self.controllers_file, self.dir(), &arguments)?);
        }
        Ok(())
    }

    pub fn stop_controllers(&self) {
        self.processes.lock().retain(|process| process.program != PROGRAMS[2]);
    }

    pub fn has_controllers(&self) -> bool {
        self.processes.lock().iter().any(|process| process.program == PROGRAMS[2])
    }

    pub fn storage(&self) -> &Storage {
        &self.storage
    }

    /// Kills the API server and starts it again on the same port and data.
    pub async fn restart_server(&self) -> Result<(), Error> {
        self.processes.lock().retain(|process| process.program != PROGRAMS[1]);
        let server = Process::spawn(PROGRAMS[1], &self.server_file, self.dir(), &self.server_arguments)?;
        self.processes.lock().push(server);
        self.wait_for("/readyz").await
    }

    async fn wait_for(&self, path: &str) -> Result<(), Error> {
        let deadline = Instant::now() + START_LIMIT;
        while self.admin.get(path).await.is_err() {
            self.processes.lock().iter_mut().try_for_each(Process::check_alive)?;
            if let Some(last) = self.processes.lock().last().filter(|_| Instant::now() > deadline) {
                return Err(last.failure(format!("was not ready in {} s", START_LIMIT.as_secs())));
            }
            tokio::time::sleep(Duration::from_millis(100)).await;
        }
        Ok(())
    }

    /// A client with every right.
    pub fn admin(&self) -> &Admin {
        &self.admin
    }

    /// A kubeconfig with every right.
    pub fn kubeconfig(&self) -> PathBuf {
        self.dir().join("admin.kubeconfig")
    }

    /// A kubeconfig for the host's ServiceAccount, which has only what `davit rbac` gives it.
    pub fn host_kubeconfig(&self) -> PathBuf {
        self.dir().join("host.kubeconfig")
    }

    /// The text of [`host_kubeconfig`](Self::host_kubeconfig) for another address, such as a proxy's.
    pub fn host_kubeconfig_for(&self, url: &str) -> String {
        self.credentials.kubeconfig(url, &self.credentials.host_token)
    }

    /// Its folder, which has the programs' logs and, with [`Options::audit`], `audit.log`.
    pub fn dir(&self) -> &Path {
        self.dir.path()
    }

    /// The API server's process ID.
    pub fn server_id(&self) -> Option<u32> {
        self.processes.lock().iter().find(|process| process.program == PROGRAMS[1]).map(Process::id)
    }
}

fn words(text: &str) -> Vec<String> {
    text.split_whitespace().map(String::from).collect()
}

fn free_ports() -> std::io::Result<[u16; 3]> {
    // All are held at once, so that they differ.
    let listeners =
        [TcpListener::bind("127.0.0.1:0")?, TcpListener::bind("127.0.0.1:0")?, TcpListener::bind("127.0.0.1:0")?];
    let [a, b, c] = listeners.each_ref().map(TcpListener::local_addr);
    Ok([a?.port(), b?.port(), c?.port()])
}

//! The work of `sync-pods`, and its proof. The guests, the kube-rs peer and the harness all include this file.

/// Hashes a Pod's name, labels and images, and for one Pod in 256 returns a line to log.
///
/// Which Pods those are is known only by hashing them all, so the right set of lines shows that a subject did.
pub fn report<'a>(
    name: &str,
    labels: impl IntoIterator<Item = (&'a String, &'a String)>,
    images: impl IntoIterator<Item = &'a str>,
) -> Option<String> {
    // A sum, because Go's maps have no order.
    let labels = labels.into_iter().map(|(key, value)| hash(key) ^ hash(value));
    let digest = labels.chain(images.into_iter().map(hash)).fold(hash(name), u32::wrapping_add);
    (digest >> 24 == 0).then(|| format!("digest:{digest:08x}"))
}

/// FNV-1a.
fn hash(text: &str) -> u32 {
    text.bytes().fold(0x811c_9dc5, |sum, byte| (sum ^ u32::from(byte)).wrapping_mul(0x0100_0193))
}

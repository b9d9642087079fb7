//! What the host keeps beside one instance: its caller, its memory account, and an empty WASI.

use std::sync::{
    Arc,
    atomic::{AtomicU64, Ordering::Relaxed},
};

use davit_engine::{Host, config::Size};
use wasmtime::{ResourceLimiter, Result, component::ResourceTable, format_err};
use wasmtime_wasi::{WasiCtx, WasiCtxView, WasiView};

use crate::stdio::Output;

/// The most memories, tables and core instances in one component.
const MAX_PARTS: usize = 128;
const MAX_WASI_HANDLES: usize = 4096;

pub(crate) struct State {
    /// Set for the length of a call.
    pub host: Option<Arc<dyn Host>>,
    pub last_words: Option<String>,
    pub memory_limit: u64,
    /// Bytes in all its memories and tables.
    pub memory: u64,
    /// The same for all the instances of its pool.
    total: Arc<AtomicU64>,
    /// Made when first used, which for a Rust plugin is never.
    wasi: Option<Box<Wasi>>,
}

struct Wasi {
    context: WasiCtx,
    table: ResourceTable,
    output: Output,
}

impl State {
    pub fn new(total: Arc<AtomicU64>) -> Self {
        Self { host: None, last_words: None, memory_limit: 0, memory: 0, total, wasi: None }
    }

    /// What it has written to stdout and stderr since this was last called.
    pub fn take_output(&self) -> Vec<u8> {
        self.wasi.as_ref().map(|wasi| wasi.output.take()).unwrap_or_default()
    }

    fn grow(&mut self, bytes: usize) -> Result<bool> {
        if self.memory.saturating_add(bytes as u64) > self.memory_limit {
            return Err(format_err!("it needs more than {} of memory (`limits.memory`)", Size(self.memory_limit)));
        }
        self.memory += bytes as u64;
        self.total.fetch_add(bytes as u64, Relaxed);
        Ok(true)
    }
}

impl Drop for State {
    fn drop(&mut self) {
        self.total.fetch_sub(self.memory, Relaxed);
    }
}

impl WasiView for State {
    fn ctx(&mut self) -> WasiCtxView<'_> {
        let wasi = self.wasi.get_or_insert_with(|| {
            let (output, mut table, mut builder) = (Output::default(), ResourceTable::new(), WasiCtx::builder());
            table.set_max_capacity(MAX_WASI_HANDLES);
            builder.stdout(output.clone()).stderr(output.clone()).max_random_size(64 << 10);
            builder.allow_tcp(false).allow_udp(false).allow_ip_name_lookup(false);
            Box::new(Wasi { context: builder.build(), table, output })
        });
        WasiCtxView { ctx: &mut wasi.context, table: &mut wasi.table }
    }
}

impl ResourceLimiter for State {
    fn memory_growing(&mut self, current: usize, desired: usize, _: Option<usize>) -> Result<bool> {
        self.grow(desired - current)
    }

    fn table_growing(&mut self, current: usize, desired: usize, _: Option<usize>) -> Result<bool> {
        self.grow((desired - current).saturating_mul(size_of::<usize>()))
    }

    fn instances(&self) -> usize {
        MAX_PARTS
    }

    fn tables(&self) -> usize {
        MAX_PARTS
    }

    /// Each takes 4 GiB of address space, however small it is.
    fn memories(&self) -> usize {
        4
    }
}

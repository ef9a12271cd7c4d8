//! How questions are to be answered, and within which limits.

use std::fmt;
use std::io::{self, Write};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use surely_base::{Accuracy, Budget};
use surely_temporal::Scheduler;

/// The method by which a model or program is analysed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Engine {
    /// Whichever promises to be fastest.
    #[default]
    Auto,
    /// Visit the states one by one.
    Explicit,
    /// Work on sets of states: decision diagrams for a model, a circuit for a program.
    Symbolic,
}

/// Where the text goes that a logic program itself writes. By default it is discarded.
#[derive(Clone)]
pub struct Output(Arc<Mutex<dyn Write + Send>>);

impl Output {
    /// Sends the text to `writer`.
    pub fn to(writer: impl Write + Send + 'static) -> Output {
        Output(Arc::new(Mutex::new(writer)))
    }
}

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).flush()
    }
}

impl fmt::Debug for Output {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Output")
    }
}

/// The options of one call.
#[derive(Clone, Debug)]
pub struct Settings {
    /// How good the answers have to be.
    pub accuracy: Accuracy,
    /// The limits on time and memory, and the handle by which to interrupt.
    pub budget: Budget,
    /// How many threads to use; by default, one for each core. The results do not depend on it.
    pub threads: Option<usize>,
    /// The method.
    pub engine: Engine,
    /// Whether only fair schedulers count.
    pub fair: bool,
    /// A scheduler that makes the choices, in the states for which it names one.
    pub scheduler: Option<Arc<Scheduler>>,
    /// Whether a logic program's queries ask for their truth in the most probable world.
    pub mpe: bool,
    /// Whether to gather [`Report::statistics`](crate::Report::statistics) that take time to gather.
    pub statistics: bool,
    /// Where a logic program's own output goes.
    pub output: Output,
    /// Where what it writes to `user_error` goes.
    pub remarks: Output,
}

impl Default for Settings {
    fn default() -> Settings {
        Settings::within(Budget::new(None, default_memory_limit()))
    }
}

impl Settings {
    /// The default settings, but for the budget.
    pub fn within(budget: Budget) -> Settings {
        Settings {
            accuracy: Accuracy::default(),
            budget,
            threads: None,
            engine: Engine::Auto,
            fair: false,
            scheduler: None,
            mpe: false,
            statistics: false,
            output: Output::to(io::sink()),
            remarks: Output::to(io::sink()),
        }
    }

    /// Runs `work` with the asked number of threads.
    pub(crate) fn on_threads<R: Send>(&self, work: impl FnOnce() -> R + Send) -> R {
        let pool = |threads| rayon::ThreadPoolBuilder::new().num_threads(threads).stack_size(8 << 20).build().ok();
        // Thousands of idle threads would spend their time looking for work in each other's queues.
        let most = || std::thread::available_parallelism().map_or(1, usize::from).saturating_mul(8);
        match self.threads.map(|threads| threads.min(most())).and_then(pool) {
            Some(pool) => pool.install(work),
            None => work(),
        }
    }
}

/// A memory limit in bytes that stays short of what the machine, its container and the process limits allow.
pub fn default_memory_limit() -> Option<usize> {
    static LIMIT: OnceLock<Option<usize>> = OnceLock::new();
    *LIMIT.get_or_init(|| {
        let mut system = sysinfo::System::new().ok()?;
        system.refresh_memory();
        let physical = [Some(system.available_memory()), system.cgroup_limits().map(|limits| limits.total_memory)];
        let physical = physical.into_iter().flatten().filter(|&bytes| bytes > 0).map(|bytes| bytes / 4 * 3);
        // These limits count memory that is reserved but untouched, which a growing vector doubles.
        let reserved = address_limits().into_iter().map(|bytes| bytes / 5 * 2);
        physical.chain(reserved).min().and_then(|bytes| usize::try_from(bytes).ok())
    })
}

#[cfg(unix)]
fn address_limits() -> Vec<u64> {
    [rlimit::Resource::DATA, rlimit::Resource::AS].iter().filter_map(|limit| limit.get_soft().ok()).collect()
}

#[cfg(not(unix))]
fn address_limits() -> Vec<u64> {
    Vec::new()
}

//! Z3 as a child process. Threads write its input and read its output, so that no wait for it outlasts the budget.

use std::io::{self, BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::time::{Duration, Instant};

use surely_base::{Budget, Stop};

const POLLING_PERIOD: Duration = Duration::from_millis(20);
/// How long one question may take. Z3's own count of its work usually ends it long before.
const PATIENCE: Duration = Duration::from_secs(15);
const DEFAULT_MEGABYTES: usize = 2048;

pub(super) struct Process {
    child: Child,
    commands: Sender<String>,
    lines: Receiver<String>,
    /// Whether it has closed its output.
    pub(super) has_ended: bool,
}

impl Process {
    pub(super) fn start(executable: &Path, budget: &Budget) -> io::Result<Process> {
        let megabytes =
            budget.memory_limit().map_or(DEFAULT_MEGABYTES, |bytes| (bytes >> 20).clamp(64, DEFAULT_MEGABYTES));
        let mut command = Command::new(executable);
        command
            .args(["-in", "-smt2", &format!("-memory:{megabytes}")])
            // Z3 starts by clearing large tables, which takes a third less time on huge pages.
            .env("GLIBC_TUNABLES", std::env::var_os("GLIBC_TUNABLES").unwrap_or("glibc.malloc.hugetlb=1".into()))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null());
        #[cfg(target_os = "linux")]
        end_with_its_starter(&mut command);
        let ((starter, started), (reader, lines), (commands, pending)) = (channel(), channel(), channel::<String>());
        // The reader starts it, since that thread lives exactly as long as Z3 is of use.
        std::thread::spawn(move || {
            let mut child = command.spawn();
            let output = child.as_mut().ok().and_then(|child| child.stdout.take());
            starter.send(child).ok()?;
            BufReader::new(output?).lines().map_while(Result::ok).try_for_each(|line| reader.send(line)).ok()
        });
        let mut child = started.recv().map_err(io::Error::other)??;
        let mut input = child.stdin.take().ok_or(io::ErrorKind::BrokenPipe)?;
        std::thread::spawn(move || pending.iter().try_for_each(|text| input.write_all(text.as_bytes())));
        Ok(Process { child, commands, lines, has_ended: false })
    }

    /// Sends commands. If the process has ended, the next [`Process::receive`] says so.
    pub(super) fn send(&mut self, commands: &str) {
        let _ = self.commands.send(commands.to_owned());
    }

    /// The next answer: a word, or a list with its brackets closed. None if the process ended or took too long.
    pub(super) fn receive(&mut self, budget: &Budget) -> Result<Option<String>, Stop> {
        let (deadline, mut answer, mut depth) = (Instant::now() + PATIENCE, String::new(), 0);
        loop {
            let line = self.lines.recv_timeout(POLLING_PERIOD);
            budget.check()?;
            match line {
                Ok(line) if line.starts_with("(error") => return Ok(None),
                Ok(line) => {
                    depth += line.matches('(').count() as isize - line.matches(')').count() as isize;
                    answer.extend([&line, " "]);
                    if depth <= 0 {
                        return Ok(Some(answer));
                    }
                }
                Err(RecvTimeoutError::Timeout) if Instant::now() < deadline => {}
                Err(error) => {
                    self.has_ended = error == RecvTimeoutError::Disconnected;
                    return Ok(None);
                }
            }
        }
    }
}

/// Has the kernel kill a child when the thread that starts it ends, which covers a `kill -9` of this process.
#[cfg(target_os = "linux")]
fn end_with_its_starter(command: &mut Command) {
    use std::os::unix::process::CommandExt;
    // SAFETY: between `fork` and `exec` this makes one system call, which neither allocates nor takes a lock.
    unsafe {
        command.pre_exec(|| {
            libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL);
            Ok(())
        });
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

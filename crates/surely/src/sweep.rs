//! Ranges of constants, and asking the same questions for each combination of them.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{PoisonError, RwLock, mpsc};

use surely_base::number::{decimal, rational};
use surely_base::{Outcome, Rational, Stop};

use crate::markov::Legacy;
use crate::{Error, Input, Model, Report, Settings};

/// The most combinations in one sweep.
const MAX_POINTS: usize = 1_000_000;

/// Constants, each with one value or several.
///
/// ```
/// let sweep = surely::Sweep::parse(["N=2:2:6,p=0.5"])?;
/// assert_eq!((sweep.points(), sweep.point(1)), (3, vec![("N", "4"), ("p", "0.5")]));
/// # Ok::<(), surely::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Sweep {
    constants: Vec<Constant>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
struct Constant {
    name: String,
    values: Vec<String>,
    /// Whether it was given as a range, even one that has a single value.
    is_range: bool,
}

impl Sweep {
    /// Reads lists of `NAME=VALUE`, `NAME=FIRST:LAST` and `NAME=FIRST:STEP:LAST`, separated by commas.
    pub fn parse(lists: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Sweep, Error> {
        let mut sweep = Sweep::default();
        for list in lists {
            for definition in outside_brackets(list.as_ref()).map(str::trim).filter(|part| !part.is_empty()) {
                let parts = definition.split_once('=').filter(|(name, value)| !name.is_empty() && !value.is_empty());
                let (name, value) = parts.ok_or_else(|| Error::usage(format!("`{definition}` is not NAME=VALUE")))?;
                let range = range(value).map_err(|why| Error::usage(format!("the range `{definition}` {why}")))?;
                let is_range = range.is_some();
                sweep.add(name.trim(), range.unwrap_or_else(|| vec![value.trim().to_owned()]), is_range)?;
            }
        }
        Ok(sweep)
    }

    fn add(&mut self, name: &str, values: Vec<String>, is_range: bool) -> Result<(), Error> {
        if self.constants.iter().any(|known| known.name == name) {
            return Err(Error::usage(format!("`{name}` is given a value twice")));
        }
        if values.len().saturating_mul(self.points()) > MAX_POINTS {
            return Err(Error::usage(format!("the ranges have more than {MAX_POINTS} combinations")));
        }
        self.constants.push(Constant { name: name.to_owned(), values, is_range });
        Ok(())
    }

    /// The names of the constants that were given as ranges, each with the number of its values.
    pub fn ranges(&self) -> impl Iterator<Item = (&str, usize)> {
        self.constants
            .iter()
            .filter(|constant| constant.is_range)
            .map(|constant| (&*constant.name, constant.values.len()))
    }

    /// The number of combinations.
    pub fn points(&self) -> usize {
        self.constants.iter().map(|constant| constant.values.len()).product()
    }

    /// Each constant's name and value in one combination. The last constant changes fastest.
    pub fn point(&self, index: usize) -> Vec<(&str, &str)> {
        let mut period = self.points();
        let chosen = self.constants.iter().map(|Constant { name, values, .. }| {
            period /= values.len();
            (name.as_str(), values[index / period % values.len()].as_str())
        });
        chosen.collect()
    }

    /// An input with the constants of one combination.
    pub fn input(&self, input: &Input, index: usize) -> Input {
        self.point(index).into_iter().fold(input.clone(), |input, (name, value)| input.with_constant(name, value))
    }

    /// Loads the input for each combination and lets `ask` question it, several at a time.
    ///
    /// `receive` gets the results in order, each as soon as those before it are in; one that fails does not affect the
    /// others. Each combination has the whole time limit to itself. An interruption ends the sweep. A Markov model is
    /// not explored again while only the constants of its properties change.
    pub fn run(
        &self,
        input: &Input,
        settings: &Settings,
        ask: impl Fn(&mut Model, &Settings) -> Result<Report, Error> + Sync,
        mut receive: impl FnMut(usize, Result<Report, Error>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let (points, time) = (self.points(), settings.budget.remaining());
        let cores = settings.threads.unwrap_or_else(rayon::current_num_threads);
        let workers = cores.min(points);
        let threads = settings.threads.map(|threads| (threads / workers).max(1));
        let attempt = |index: usize, legacy: &mut Option<Legacy>| {
            let settings = Settings { budget: settings.budget.for_part(time), threads, ..settings.clone() };
            let mut model = Model::load(&self.input(input, index), &settings)?;
            legacy.take().into_iter().for_each(|legacy| legacy.leave_to(&mut model));
            let report = ask(&mut model, &settings);
            *legacy = Legacy::of(model);
            report
        };
        let (next, machine) = (AtomicUsize::new(0), RwLock::new(()));
        let work = |results: mpsc::Sender<_>| {
            let mut legacy = None;
            while settings.budget.for_part(None).check() != Err(Stop::Interrupted) {
                let Some(index) = Some(next.fetch_add(1, Relaxed)).filter(|&index| index < points) else { break };
                let shared = machine.try_read().unwrap_or_else(|_| {
                    // A neighbour needs all the memory.
                    legacy = None;
                    machine.read().unwrap_or_else(PoisonError::into_inner)
                });
                let mut result = attempt(index, &mut legacy);
                drop(shared);
                if workers > 1 && lacked_memory(&result) {
                    let _alone = machine.write().unwrap_or_else(PoisonError::into_inner);
                    result = attempt(index, &mut legacy);
                }
                if results.send((index, result)).is_err() {
                    break;
                }
            }
        };
        std::thread::scope(|scope| {
            let (sender, results) = mpsc::channel();
            for sender in vec![sender; workers] {
                let thread = std::thread::Builder::new().stack_size(8 << 20).spawn_scoped(scope, || work(sender));
                thread.map_err(|error| Error::usage(format!("cannot start a thread: {error}")))?;
            }
            let (mut early, mut due) = (BTreeMap::new(), 0);
            for (finished, (index, result)) in (1..).zip(results) {
                early.insert(index, result);
                while let Some(result) = early.remove(&due) {
                    receive(due, result)?;
                    due += 1;
                }
                settings.budget.report_share("sweeping", finished, points as u64, "points");
            }
            Ok(())
        })
    }
}

/// Whether some work might have come out better with the memory that its neighbours were using.
fn lacked_memory(result: &Result<Report, Error>) -> bool {
    let says_so = |reason: &str| reason.contains(&Stop::Memory.to_string());
    match result {
        Ok(report) => report.answers.iter().any(
            |answer| matches!(&answer.outcome, Outcome::Partial { reason, .. } | Outcome::Unknown { reason } if says_so(reason)),
        ),
        Err(error) => says_so(&error.to_string()),
    }
}

/// The parts of a list between the commas that stand in no brackets.
fn outside_brackets(list: &str) -> impl Iterator<Item = &str> {
    let mut depth = 0;
    list.split(move |character| {
        depth += i32::from(matches!(character, '(' | '[')) - i32::from(matches!(character, ')' | ']'));
        character == ',' && depth == 0
    })
}

/// The values of a range, computed in fractions so that its last is not lost to rounding; none if it is no range.
fn range(text: &str) -> Result<Option<Vec<String>>, &'static str> {
    if !text.contains(':') || text.contains('?') {
        return Ok(None);
    }
    let numbers: Option<Vec<Rational>> = text.split(':').map(|part| rational::parse_fraction(part.trim())).collect();
    let (first, step, last) = match numbers.as_deref() {
        Some([first, last]) => (first, &Rational::ONE, last),
        Some([first, step, last]) => (first, step, last),
        _ => return Err("is not FIRST:LAST or FIRST:STEP:LAST in numbers"),
    };
    if step.is_zero() {
        return Err("has a step of 0");
    }
    let steps = ((last - first) / step).floor();
    let steps = usize::try_from(&steps).ok().filter(|&steps| steps < MAX_POINTS).ok_or_else(|| {
        if steps < 0.into() { "is empty: its step leads away from its end" } else { "has more than a million values" }
    })?;
    let written = |value: Rational| {
        let short = if value.is_int() { value.to_string() } else { decimal::of_fraction(&value) };
        if rational::parse_decimal(&short).as_ref() == Some(&value) { short } else { value.to_string() }
    };
    Ok(Some((0..=steps).map(|count| written(first + step * Rational::from(count))).collect()))
}

#[cfg(test)]
mod tests {
    use super::Sweep;

    fn values(text: &str) -> Vec<String> {
        let sweep = Sweep::parse([text]).unwrap();
        (0..sweep.points())
            .map(|index| sweep.point(index).iter().map(|part| part.1).collect::<Vec<_>>().join(" "))
            .collect()
    }

    #[test]
    fn ranges_are_exact_and_lists_stay_whole() {
        assert_eq!(values("p=0.1:0.1:0.3"), ["0.1", "0.2", "0.3"]);
        assert_eq!(values("p=1:-1/3:0"), ["1", "2/3", "1/3", "0"]);
        assert_eq!(values("a=-1:0, xs=[1,2],b=1:2,"), ["-1 [1,2] 1", "-1 [1,2] 2", "0 [1,2] 1", "0 [1,2] 2"]);
    }

    #[test]
    fn bad_ranges_say_why() {
        let why = |text| Sweep::parse([text]).unwrap_err().to_string();
        assert!(
            why("N=3:1").contains("empty") && why("N=1:0:3").contains("step of 0") && why("N=1:x").contains("numbers")
        );
        assert!(why("N=1:1e30").contains("million") && why("N=1:2000,M=1:2000").contains("combinations"));
        assert!(why("N=1,N=2").contains("twice") && why("N").contains("NAME=VALUE"));
    }
}

//! Passing explored states on within a sweep, where many constants only occur in the properties.

use std::sync::Arc;

use surely_machine::Machine;

use super::Markov;
use super::exploration::Built;
use crate::Model;

/// What a Markov model leaves to the next that is loaded.
pub(crate) struct Legacy {
    machine: Arc<Machine>,
    built: Built,
}

impl Legacy {
    pub(crate) fn of(mut model: Model) -> Option<Legacy> {
        let markov: &mut Markov = model.subject_mut()?;
        Some(Legacy { built: markov.built.take().or(markov.spare.take())?, machine: markov.machine.clone() })
    }

    /// Offers the states to a model that has just been loaded, if it is the same but for its properties.
    pub(crate) fn leave_to(self, heir: &mut Model) {
        if let Some(heir) = heir.subject_mut::<Markov>().filter(|heir| heir.machine.model() == self.machine.model()) {
            (heir.machine, heir.spare) = (self.machine, Some(self.built));
        }
    }
}

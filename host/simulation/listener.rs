//! Passes events to a program, and remembers whether it has asked for a stop.

use std::ops::ControlFlow;

use super::Event;

pub struct Listener<'a> {
    on: &'a mut dyn FnMut(Event) -> ControlFlow<()>,
    pub has_asked_to_stop: bool,
}

impl<'a> Listener<'a> {
    pub fn new(on: &'a mut dyn FnMut(Event) -> ControlFlow<()>) -> Self {
        Self {
            on,
            has_asked_to_stop: false,
        }
    }

    pub fn tell(&mut self, event: Event) {
        self.has_asked_to_stop |= (self.on)(event).is_break();
    }

    pub fn note(&mut self, text: impl Into<String>) {
        self.tell(Event::Note(text.into()));
    }

    pub fn warn(&mut self, text: impl Into<String>) {
        self.tell(Event::Warning(text.into()));
    }
}

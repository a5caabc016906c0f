//! Lua scripts and function libraries.

use std::{any::Any, cell::RefCell, rc::Rc};

use crate::{
    engine::{Engine, LoadPolicy, Scripts},
    resp::{Error, Result},
};

#[derive(Default)]
pub struct Scripting {
    scripts: RefCell<Vec<Box<[u8]>>>,
    libraries: RefCell<Vec<Rc<[u8]>>>,
}

impl Scripting {
    pub fn of(engine: &Engine) -> Rc<Self> {
        let scripts: Rc<dyn Any> = engine.scripts.clone();
        scripts.downcast().expect("the server gives the engine this implementation")
    }

    pub fn flush_scripts(&self) {
        self.scripts.take();
    }
}

impl Scripts for Scripting {
    fn library_sources(&self) -> Vec<Rc<[u8]>> {
        self.libraries.borrow().clone()
    }

    fn load_libraries(&self, sources: &[&[u8]], policy: LoadPolicy) -> Result {
        if !sources.is_empty() {
            return Err(Error::new("ERR Engine 'lua' not found"));
        }
        if policy == LoadPolicy::Flush {
            self.flush_libraries();
        }
        Ok(())
    }

    fn flush_libraries(&self) {
        self.libraries.take();
    }
}

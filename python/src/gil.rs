//! Takes Python's lock for very short calls from worker threads, at a tenth of the usual cost.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use pyo3::ffi;
use pyo3::prelude::*;

/// About as long as a few such calls take.
const SPINS: usize = 500;

/// Only a hint: Python's own lock is what keeps threads apart.
static IS_BUSY: AtomicBool = AtomicBool::new(false);

thread_local! {
    static STATE: Option<ThreadState> = ThreadState::keep();
}

pub fn briefly<T>(call: impl FnOnce(Python) -> T) -> T {
    STATE.with(|_| ());
    // A thread that waits for the lock itself is put to sleep, which takes far longer than the call.
    for _ in (0..SPINS).take_while(|_| IS_BUSY.load(Relaxed) || IS_BUSY.swap(true, Relaxed)) {
        std::hint::spin_loop();
    }
    let result = Python::attach(call);
    IS_BUSY.store(false, Relaxed);
    result
}

/// Python's record of a thread that it did not start. It would otherwise make one for each call.
struct ThreadState(ffi::PyGILState_STATE, *mut ffi::PyThreadState);

impl ThreadState {
    fn keep() -> Option<Self> {
        // SAFETY: a thread without a state does not hold the lock, and gives it back at once.
        unsafe {
            let is_new = ffi::PyGILState_GetThisThreadState().is_null();
            is_new.then(|| Self(ffi::PyGILState_Ensure(), ffi::PyEval_SaveThread()))
        }
    }
}

impl Drop for ThreadState {
    fn drop(&mut self) {
        // SAFETY: this undoes `keep` on the same thread. Once Python has ended, so has the state.
        unsafe {
            if ffi::Py_IsInitialized() != 0 {
                ffi::PyEval_RestoreThread(self.1);
                ffi::PyGILState_Release(self.0);
            }
        }
    }
}

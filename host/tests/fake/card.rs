//! A card whose memory is the host's, and whose kernels do nothing. It notes the calls that it gets.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::ffi::{CStr, CString, c_char};
use std::sync::{Mutex, MutexGuard};

const INVALID_VALUE: i32 = 1;
const OUT_OF_MEMORY: i32 = 2;
const NO_CONTEXT: i32 = 201;
const INVALID_PTX: i32 = 218;
const NOT_WHILE_CAPTURING: i32 = 900;
/// Stands for any module, stream, event or graph. A function is this plus the number of its parameters.
const HANDLE: usize = 0x1000;

/// Options of the compiler.
const ERROR_LOG: u32 = 5;
const SPLIT_COMPILE: u32 = 34;

type Destructor = extern "C" fn(usize);

thread_local! {
    static CONTEXTS: RefCell<Vec<usize>> = const { RefCell::new(Vec::new()) };
}

/// This thread's, or 0.
pub fn context() -> usize {
    CONTEXTS.with_borrow(|stack| stack.last().copied().unwrap_or(0))
}

struct Card {
    calls: Vec<&'static str>,
    memory: BTreeMap<usize, Vec<u8>>,
    /// That of the last module.
    ptx: String,
    /// How many threads were to compile it.
    compilers: usize,
    /// The values of the last launch's parameters.
    parameters: Vec<u64>,
    /// That of the last launch.
    stream: usize,
    capturing: bool,
    /// Each user object's pointer, destructor and references. Its handle is its index.
    objects: Vec<(usize, Destructor, u32)>,
    /// The references that the graph holds.
    retained: Vec<(usize, u32)>,
}

fn card() -> MutexGuard<'static, Card> {
    static CARD: Mutex<Card> = Mutex::new(Card {
        calls: Vec::new(),
        memory: BTreeMap::new(),
        ptx: String::new(),
        compilers: 0,
        parameters: Vec::new(),
        stream: 0,
        capturing: false,
        objects: Vec::new(),
        retained: Vec::new(),
    });
    CARD.lock().unwrap()
}

impl Card {
    fn free(&self) -> usize {
        super::memory() - self.memory.values().map(Vec::len).sum::<usize>()
    }

    fn allocate(&mut self, address: &mut usize, bytes: usize) -> i32 {
        if bytes > self.free() {
            return OUT_OF_MEMORY;
        }
        let block = vec![0xff; bytes];
        *address = block.as_ptr().addr();
        self.memory.insert(*address, block);
        0
    }

    /// Aborts unless all of it lies in one allocation.
    fn bytes(&mut self, address: usize, len: usize) -> &mut [u8] {
        let (start, block) = self.memory.range_mut(..=address).next_back().unwrap();
        &mut block[address - start..][..len]
    }

    fn copy(&mut self, source: usize, target: usize, len: usize) {
        let bytes = self.bytes(source, len).to_vec();
        self.bytes(target, len).copy_from_slice(&bytes);
    }

    fn release(&mut self, object: usize, count: u32) {
        let (pointer, destroy, references) = &mut self.objects[object];
        *references = references.checked_sub(count).unwrap();
        if *references == 0 {
            destroy(*pointer);
        }
    }
}

/// Functions that note their call, and succeed unless their body returns a code.
macro_rules! driver {
    ($card:ident; $($name:ident($($argument:tt: $type:ty),*) $body:block)*) => {$(
        #[unsafe(no_mangle)]
        #[allow(unreachable_code)]
        extern "C" fn $name($($argument: $type),*) -> i32 {
            let mut $card = card();
            $card.calls.push(stringify!($name));
            $body;
            0
        }
    )*};
}

// The C calling convention lets a function leave out the arguments after those that it reads.
driver! {
    card;
    cuCtxSetCurrent() {}
    cuCtxPushCurrent_v2(context: usize) { CONTEXTS.with_borrow_mut(|stack| stack.push(context)) }
    cuCtxPopCurrent_v2() { CONTEXTS.with_borrow_mut(Vec::pop).unwrap() }
    cuCtxSynchronize() { if card.capturing { return NOT_WHILE_CAPTURING } }
    cuDevicePrimaryCtxRelease_v2() {}
    cuStreamCreateWithPriority(stream: &mut usize) { *stream = HANDLE }
    cuStreamSynchronize() {}
    cuStreamDestroy_v2() {}
    cuEventCreate(event: &mut usize) { *event = HANDLE }
    cuEventRecord() {}
    cuEventElapsedTime(ms: &mut f32) { *ms = 1.0 }
    cuEventDestroy_v2() {}
    cuModuleLoadDataEx(module: &mut usize, ptx: *const c_char, count: u32, names: *const u32, values: *const *mut u8) {
        // SAFETY: the caller has that many of each.
        let options: BTreeMap<_, _> = (0..count as usize).map(|at| unsafe { (*names.add(at), *values.add(at)) }).collect();
        if options.contains_key(&SPLIT_COMPILE) && super::version() < 13000 { return INVALID_VALUE }
        if card.free() == 0 { return OUT_OF_MEMORY }
        if super::setting("COMPILES", 1) == 0 {
            let log = c"ptxas does not like line 7".to_bytes_with_nul();
            // SAFETY: the caller's log is far longer.
            unsafe { options[&ERROR_LOG].copy_from(log.as_ptr(), log.len()) };
            return INVALID_PTX;
        }
        card.compilers = options.get(&SPLIT_COMPILE).map_or(1, |threads| threads.addr());
        // SAFETY: the caller gives a C string.
        card.ptx = unsafe { CStr::from_ptr(ptx) }.to_str().unwrap().into();
        *module = HANDLE
    }
    cuModuleGetFunction(function: &mut usize, _: usize, name: *const c_char) {
        // SAFETY: the caller gives a C string.
        let entry = format!(".entry {}(", unsafe { CStr::from_ptr(name) }.to_str().unwrap());
        let (_, rest) = card.ptx.split_once(&entry).unwrap();
        *function = HANDLE + rest.split_once(')').unwrap().0.matches(".param").count()
    }
    cuModuleUnload() {}
    cuFuncSetAttribute() {}
    cuLaunchKernel(function: usize, _: u32, _: u32, _: u32, _: u32, _: u32, _: u32, _: u32, stream: usize, values: *const &u64) {
        if context() == 0 { return NO_CONTEXT }
        card.stream = stream;
        // SAFETY: the caller has a pointer there for each parameter.
        card.parameters = (0..function - HANDLE).map(|at| unsafe { **values.add(at) }).collect()
    }
    cuMemGetInfo_v2(free: &mut usize, total: &mut usize) { (*free, *total) = (card.free(), super::memory()) }
    cuMemAlloc_v2(address: &mut usize, bytes: usize) { return card.allocate(address, bytes) }
    cuMemAllocAsync(address: &mut usize, bytes: usize) { return card.allocate(address, bytes) }
    cuMemFree_v2(address: usize) { card.memory.remove(&address).unwrap() }
    cuMemFreeAsync(address: usize) { card.memory.remove(&address).unwrap() }
    cuMemsetD8_v2(address: usize, byte: u8, len: usize) { card.bytes(address, len).fill(byte) }
    cuMemcpyHtoD_v2(address: usize, source: *const u8, len: usize) {
        // SAFETY: the caller has that many bytes there.
        unsafe { source.copy_to(card.bytes(address, len).as_mut_ptr(), len) }
    }
    cuMemcpyDtoH_v2(target: *mut u8, address: usize, len: usize) {
        // SAFETY: the caller has that many bytes there.
        unsafe { target.copy_from(card.bytes(address, len).as_ptr(), len) }
    }
    cuMemAllocHost_v2(address: &mut usize, bytes: usize) { return card.allocate(address, bytes) }
    cuMemFreeHost(address: usize) { card.memory.remove(&address).unwrap() }
    cuMemcpyDtoD_v2(target: usize, source: usize, len: usize) { card.copy(source, target, len) }
    cuMemcpyDtoDAsync_v2(target: usize, source: usize, len: usize) { card.copy(source, target, len) }
    // These two abort unless the host's side is pinned.
    cuMemcpyHtoDAsync_v2(target: usize, source: usize, len: usize) { card.copy(source, target, len) }
    cuMemcpyDtoHAsync_v2(target: usize, source: usize, len: usize) { card.copy(source, target, len) }
    cuStreamGetCaptureInfo_v2(_: usize, status: &mut u32, _: usize, graph: &mut usize) {
        (*status, *graph) = (card.capturing.into(), HANDLE)
    }
    cuUserObjectCreate(object: &mut usize, pointer: usize, destroy: Destructor, count: u32) {
        *object = card.objects.len();
        card.objects.push((pointer, destroy, count))
    }
    cuUserObjectRelease(object: usize, count: u32) { card.release(object, count) }
    cuGraphRetainUserObject(_: usize, object: usize, count: u32, moves: u32) {
        card.objects[object].2 += count * (1 - moves);
        card.retained.push((object, count))
    }
}

#[unsafe(no_mangle)]
extern "C" fn fakeBeginCapture() {
    card().capturing = true;
}

#[unsafe(no_mangle)]
extern "C" fn fakeDestroyGraph() {
    let mut card = card();
    card.capturing = false;
    for (object, count) in std::mem::take(&mut card.retained) {
        card.release(object, count);
    }
}

/// How many threads were to compile the last module.
#[unsafe(no_mangle)]
extern "C" fn fakeCompilers() -> usize {
    card().compilers
}

/// The stream of the last launch.
#[unsafe(no_mangle)]
extern "C" fn fakeStream() -> usize {
    card().stream
}

/// The names of the calls since the last time, with spaces between them.
#[unsafe(no_mangle)]
extern "C" fn fakeTakeCalls() -> *const c_char {
    CString::new(std::mem::take(&mut card().calls).join(" ")).unwrap().into_raw()
}

/// The values of the last launch's parameters, with spaces between them.
#[unsafe(no_mangle)]
extern "C" fn fakeParameters() -> *const c_char {
    let values: Vec<_> = card().parameters.iter().map(u64::to_string).collect();
    CString::new(values.join(" ")).unwrap().into_raw()
}

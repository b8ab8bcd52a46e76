//! A card whose memory is the host's, and whose kernels do nothing. It notes the calls that it gets.

use super::pool::Pool;
use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::ffi::{CStr, CString, c_char};
use std::sync::{Mutex, MutexGuard};

const INVALID_VALUE: i32 = 1;
const OUT_OF_MEMORY: i32 = 2;
const NO_CONTEXT: i32 = 201;
const INVALID_PTX: i32 = 218;
const NOT_SUPPORTED: i32 = 801;
const NOT_WHILE_CAPTURING: i32 = 900;
const INVALID_CLUSTER_SIZE: i32 = 912;
const NON_PORTABLE_CLUSTER_SIZE_ALLOWED: u32 = 14;
/// Stands for any module, stream, event or graph. A function is this plus the number of its parameters.
const HANDLE: usize = 0x1000;

/// Options of the compiler.
const ERROR_LOG: u32 = 5;
const SPLIT_COMPILE: u32 = 34;

/// Attributes of a pool.
const RELEASE_THRESHOLD: u32 = 4;
const RESERVED: u32 = 5;
const USED: u32 = 7;

/// The mode in which a thread may allocate during a capture.
const RELAXED: u32 = 2;

type Destructor = extern "C" fn(usize);

thread_local! {
    static CONTEXTS: RefCell<Vec<usize>> = const { RefCell::new(Vec::new()) };
    static CAPTURE_MODE: Cell<u32> = const { Cell::new(0) };
}

/// This thread's, or 0.
pub fn context() -> usize {
    CONTEXTS.with_borrow(|stack| stack.last().copied().unwrap_or(0))
}

struct Card {
    calls: Vec<&'static str>,
    memory: BTreeMap<usize, Vec<u8>>,
    /// How much of that is pinned memory of the host's.
    pinned: usize,
    /// By their handles.
    pools: BTreeMap<usize, Pool>,
    /// The pool and the size of each address that a pool has lent. No bytes are behind it.
    lent: BTreeMap<usize, (usize, usize)>,
    /// How many pools and loans there have been.
    serial: usize,
    /// That of the last module.
    ptx: String,
    allows_large_clusters: bool,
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
        pinned: 0,
        pools: BTreeMap::new(),
        lent: BTreeMap::new(),
        serial: 0,
        ptx: String::new(),
        allows_large_clusters: false,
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
        let pooled = self.pools.values().map(|pool| pool.reserved);
        super::memory() + self.pinned
            - self.memory.values().map(Vec::len).chain(pooled).sum::<usize>()
    }

    fn new_handle(&mut self) -> usize {
        self.serial += 1;
        self.serial << 40
    }

    fn pool(&mut self, handle: usize) -> &mut Pool {
        self.pools.get_mut(&handle).unwrap()
    }

    fn wait(&mut self) {
        self.pools.values_mut().for_each(Pool::after_a_wait);
    }

    /// Whether a capture forbids this thread the calls that a graph could not repeat.
    fn is_strict(&self) -> bool {
        self.capturing && CAPTURE_MODE.get() != RELAXED
    }

    /// The blocks in the largest cluster of the last module.
    fn cluster(&self) -> i32 {
        let sizes = self.ptx.split(".reqnctapercluster ").skip(1);
        sizes.map(|rest| rest.split_once(',').unwrap().0.parse().unwrap()).max().unwrap_or(1)
    }

    fn launch(&mut self, function: usize, stream: usize, values: *const &u64) -> i32 {
        let most =
            super::setting("CLUSTER", 8).clamp(1, if self.allows_large_clusters { 16 } else { 8 });
        if context() == 0 {
            return NO_CONTEXT;
        } else if self.cluster() > most {
            return INVALID_CLUSTER_SIZE;
        }
        self.stream = stream;
        // SAFETY: the caller has a pointer there for each parameter.
        self.parameters = (0..function - HANDLE).map(|at| unsafe { **values.add(at) }).collect();
        0
    }

    fn allocate(&mut self, address: &mut usize, bytes: usize) -> i32 {
        if self.is_strict() {
            return NOT_WHILE_CAPTURING;
        }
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
    cuCtxSynchronize() {
        if card.capturing { return NOT_WHILE_CAPTURING }
        card.wait()
    }
    cuDevicePrimaryCtxRelease_v2() {}
    cuStreamCreateWithPriority(stream: &mut usize) { *stream = HANDLE }
    cuStreamSynchronize() { card.wait() }
    cuStreamWaitEvent() {}
    cuStreamDestroy_v2() {}
    cuEventCreate(event: &mut usize) { *event = HANDLE }
    cuEventRecord() {}
    cuEventSynchronize() { card.wait() }
    cuEventElapsedTime(ms: &mut f32) { *ms = 1.0 }
    cuEventDestroy_v2() {}
    cuModuleLoadDataEx(module: &mut usize, ptx: *const c_char, count: u32, names: *const u32, values: *const *mut u8) {
        // SAFETY: the caller has that many of each.
        let options: BTreeMap<_, _> = (0..count as usize).map(|at| unsafe { (*names.add(at), *values.add(at)) }).collect();
        if options.contains_key(&SPLIT_COMPILE) && super::version() < 13000 { return INVALID_VALUE }
        if card.free() == 0 && super::setting("LAZY", 0) == 0 { return OUT_OF_MEMORY }
        if super::setting("COMPILES", 1) == 0 {
            let log = c"ptxas does not like line 7".to_bytes_with_nul();
            // SAFETY: the caller's log is far longer.
            unsafe { options[&ERROR_LOG].copy_from(log.as_ptr(), log.len()) };
            return INVALID_PTX;
        }
        card.compilers = options.get(&SPLIT_COMPILE).map_or(1, |threads| threads.addr());
        // SAFETY: the caller gives a C string.
        card.ptx = unsafe { CStr::from_ptr(ptx) }.to_str().unwrap().into();
        card.allows_large_clusters = false;
        *module = HANDLE
    }
    cuModuleGetFunction(function: &mut usize, _: usize, name: *const c_char) {
        if card.free() == 0 { return OUT_OF_MEMORY }
        // SAFETY: the caller gives a C string.
        let entry = format!(".entry {}(", unsafe { CStr::from_ptr(name) }.to_str().unwrap());
        let (_, rest) = card.ptx.split_once(&entry).unwrap();
        *function = HANDLE + rest.split_once(')').unwrap().0.matches(".param").count()
    }
    cuModuleUnload() {}
    cuFuncSetAttribute(_: usize, attribute: u32, value: i32) {
        if attribute == NON_PORTABLE_CLUSTER_SIZE_ALLOWED { card.allows_large_clusters = value != 0 }
    }
    cuOccupancyMaxPotentialClusterSize(blocks: &mut i32) {
        if context() == 0 { return NO_CONTEXT }
        *blocks = super::setting("CLUSTER", 8);
        if *blocks < 0 { return NOT_SUPPORTED }
    }
    cuLaunchKernel(function: usize, _: u32, _: u32, _: u32, _: u32, _: u32, _: u32, _: u32, stream: usize, values: *const &u64) {
        return card.launch(function, stream, values)
    }
    cuLaunchKernelEx(config: &[usize; 5], function: usize, values: *const &u64) {
        assert!(super::version() >= 12030);
        *card.calls.last_mut().unwrap() = "cuLaunchKernel";
        return card.launch(function, config[4], values)
    }
    cuMemGetInfo_v2(free: &mut usize, total: &mut usize) { (*free, *total) = (card.free(), super::memory()) }
    cuMemAlloc_v2(address: &mut usize, bytes: usize) { return card.allocate(address, bytes) }
    cuMemFree_v2(address: usize) { card.memory.remove(&address).unwrap() }
    cuMemPoolCreate(handle: &mut usize, properties: &[u32; 4]) {
        assert_eq!(super::setting("POOLS", 1), 1);
        if card.is_strict() { return NOT_WHILE_CAPTURING }
        if super::setting("MAKES_POOLS", 1) == 0 { return OUT_OF_MEMORY }
        *handle = card.new_handle();
        card.pools.insert(*handle, Pool { context: 1 + properties[3] as usize, ..Pool::default() })
    }
    cuMemPoolDestroy(pool: usize) { card.pools.remove(&pool).unwrap() }
    cuMemPoolSetAttribute(pool: usize, attribute: u32, value: &usize) {
        assert_eq!(attribute, RELEASE_THRESHOLD);
        card.pool(pool).release_threshold = *value
    }
    cuMemPoolGetAttribute(pool: usize, attribute: u32, value: &mut usize) {
        if card.is_strict() { return NOT_WHILE_CAPTURING }
        *value = match attribute {
            RESERVED => card.pool(pool).reserved,
            USED => card.pool(pool).used,
            _ => return INVALID_VALUE,
        }
    }
    cuMemPoolTrimTo(pool: usize, kept: usize) { card.pool(pool).trim(kept) }
    cuMemAllocFromPoolAsync(address: &mut usize, bytes: usize, pool: usize) {
        assert_eq!(card.pool(pool).context, context());
        let free = card.free();
        if !card.pool(pool).lend(bytes, free) { return OUT_OF_MEMORY }
        *address = card.new_handle();
        card.lent.insert(*address, (pool, bytes))
    }
    cuMemFreeAsync(address: usize) {
        let (pool, bytes) = card.lent.remove(&address).unwrap();
        card.pool(pool).used -= bytes
    }
    cuMemsetD8_v2(address: usize, byte: u8, len: usize) { card.bytes(address, len).fill(byte) }
    cuMemcpyHtoD_v2(address: usize, source: *const u8, len: usize) {
        // SAFETY: the caller has that many bytes there.
        unsafe { source.copy_to(card.bytes(address, len).as_mut_ptr(), len) }
    }
    cuMemcpyDtoH_v2(target: *mut u8, address: usize, len: usize) {
        // SAFETY: the caller has that many bytes there.
        unsafe { target.copy_from(card.bytes(address, len).as_ptr(), len) }
    }
    cuMemAllocHost_v2(address: &mut usize, bytes: usize) {
        if card.is_strict() { return NOT_WHILE_CAPTURING }
        card.pinned += bytes;
        return card.allocate(address, bytes)
    }
    cuMemFreeHost(address: usize) { card.pinned -= card.memory.remove(&address).unwrap().len() }
    cuMemcpyDtoD_v2(target: usize, source: usize, len: usize) { card.copy(source, target, len) }
    cuMemcpyDtoDAsync_v2(target: usize, source: usize, len: usize) { card.copy(source, target, len) }
    // These two abort unless the host's side is pinned.
    cuMemcpyHtoDAsync_v2(target: usize, source: usize, len: usize) { card.copy(source, target, len) }
    cuMemcpyDtoHAsync_v2(target: usize, source: usize, len: usize) { card.copy(source, target, len) }
    cuStreamGetCaptureInfo_v2(_: usize, status: &mut u32, _: usize, graph: &mut usize) {
        (*status, *graph) = (card.capturing.into(), HANDLE)
    }
    cuThreadExchangeStreamCaptureMode(mode: &mut u32) { *mode = CAPTURE_MODE.replace(*mode) }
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

/// The bytes that another process could have.
#[unsafe(no_mangle)]
extern "C" fn fakeFree() -> usize {
    card().free()
}

/// Whether this thread may not allocate.
#[unsafe(no_mangle)]
extern "C" fn fakeIsStrict() -> bool {
    card().is_strict()
}

/// The blocks in the largest cluster of the last module.
#[unsafe(no_mangle)]
extern "C" fn fakeCluster() -> i32 {
    card().cluster()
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

//! What can go wrong with a GPU, and what to do about it.

/// Why a GPU cannot be used, or why a call to it failed.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message says what its fields are")]
pub enum GpuError {
    #[error(
        "no NVIDIA driver was found ({reason}); to use a GPU, install driver 520 or later, and in a \
         container pass the card in (`docker run --gpus all`). No CUDA toolkit is needed"
    )]
    NoDriver { reason: String },

    #[error(
        "the NVIDIA driver is too old: it supports CUDA {major}.{minor}, and ptxfft needs 11.8; \
         install driver 520 or later, or use the device `cpu`"
    )]
    DriverTooOld { major: i32, minor: i32 },

    #[error(
        "the NVIDIA driver sees no card; to use a GPU, check that `nvidia-smi` lists one and that \
         CUDA_VISIBLE_DEVICES does not hide it"
    )]
    NoCard,

    #[error("there is no gpu:{index}; cards are numbered from 0, and the driver sees {count}")]
    NoSuchCard { index: u32, count: u32 },

    #[error(
        "the card is too old: {name} has compute capability {major}.{minor}, and ptxfft needs 7.5 \
         (Turing) or later; choose another card with `gpu:N`, or use the device `cpu`"
    )]
    CardTooOld { name: String, major: u32, minor: u32 },

    #[error(
        "the NVIDIA driver is installed but does not start: {reason}; see whether \
         `nvidia-smi` works, reboot or reinstall it, or use the device `cpu`"
    )]
    DriverBroken { reason: String },

    #[error(
        "the NVIDIA driver is installed but does not start: {message} (CUDA error 3); see whether \
         `nvidia-smi` works and what `dmesg` says, and on Linux that the module nvidia_uvm is loaded \
         (some kernels need its option uvm_disable_hmm=1). The child of a process that had started \
         CUDA gets this error too, and must be started afresh. Or use the device `cpu`"
    )]
    NotInitialized { message: String },

    #[error(
        "CUDA had started before this process was forked, and does not work in the child; start \
         processes afresh (in Python, with multiprocessing's `spawn`), fork before the first use of \
         a GPU, or use the device `cpu`"
    )]
    Forked,

    #[error("the GPU could not {action}: {message} (CUDA error {code})")]
    Call { action: &'static str, code: u32, message: String },

    #[error("the driver could not compile a kernel: {message} (CUDA error {code})\n{log}")]
    Compile { code: u32, message: String, log: String },
}

impl GpuError {
    /// The driver's code for a lack of memory.
    pub(crate) const OUT_OF_MEMORY: u32 = 2;
    /// The action of a call that may find no room for code.
    pub(crate) const LOAD_A_KERNEL: &str = "load a kernel";

    /// Whether the machine simply has no GPU, as opposed to one that fails.
    pub fn is_absence(&self) -> bool {
        matches!(self, Self::NoDriver { .. } | Self::NoCard)
    }

    /// Whether the driver lacked memory for something of its own, such as a context or a kernel's code.
    pub fn is_out_of_memory(&self) -> bool {
        let (Self::Call { code, .. } | Self::Compile { code, .. }) = self else { return false };
        *code == Self::OUT_OF_MEMORY
    }

    /// Whether the card was too full for a module. A driver that loads lazily finds that out at its kernels.
    pub(crate) fn is_no_room_for_code(&self) -> bool {
        self.is_out_of_memory()
            && matches!(self, Self::Compile { .. } | Self::Call { action: Self::LOAD_A_KERNEL, .. })
    }
}

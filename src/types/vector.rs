//! Vector instructions, chosen at run time.

/// Runs `work` as compiled for the widest vectors that this processor has. The work is plain safe
/// code that the compiler vectorises; it and what it calls must be `#[inline(always)]`.
#[inline]
#[allow(unsafe_code)]
pub fn vectorised<T>(work: impl FnOnce() -> T) -> T {
    macro_rules! try_with {
        ($($feature:tt),+) => {
            #[cfg(target_arch = "x86_64")]
            if $(is_x86_feature_detected!($feature))&&+ {
                $(#[target_feature(enable = $feature)])+
                fn run<T>(work: impl FnOnce() -> T) -> T {
                    work()
                }
                // SAFETY: every feature that `run` is compiled with has just been detected.
                return unsafe { run(work) };
            }
        };
    }
    try_with!("avx512bw", "avx512vl", "avx512vbmi", "avx512vpopcntdq", "popcnt");
    try_with!("avx2", "popcnt");
    work()
}

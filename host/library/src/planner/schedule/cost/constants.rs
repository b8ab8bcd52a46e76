//! The constants of the cost model that are fitted to timings. Times are in copies on an H200.

macro_rules! constants {
    ($($(#[$doc:meta])* $name:ident,)*) => {
        /// What the cost model charges for each thing that a schedule does.
        #[derive(Clone, Debug, PartialEq)]
        pub struct Constants {
            $($(#[$doc])* pub $name: f64,)*
        }

        impl Constants {
            /// Each with its name.
            pub fn each(&mut self) -> Vec<(&'static str, &mut f64)> {
                vec![$((stringify!($name), &mut self.$name)),*]
            }
        }
    };
}

constants! {
    // Device memory.
    /// Columns whose loads only half use the cache lines that they touch.
    half_used_loads,
    /// The same for their stores.
    half_used_stores,
    /// Stores that fill only half of their sectors.
    half_written_sectors,
    /// Those that waste more than this cost no more.
    most_sector_waste,
    /// The same again in another buffer than the loads', where the cache must first fetch the other half.
    half_written_elsewhere,
    /// A four-step twiddle's table, if it had a root for each value. It has one for each butterfly, and is too
    /// large for L1.
    four_step_table,
    /// Partners, which lie at both ends of their rows.
    partners,
    /// Columns that reach across much of the L2 cache, loaded one cache line wide. Wider ones cost less.
    tall_loads,
    /// The same for their stores.
    tall_stores,
    /// Each further time that such columns would fit a cache line.
    narrow_tall_columns,
    /// Partners in such columns that are stored one cache line wide. Wider ones cost less.
    tall_partners,
    /// The power of the card's pace by which all of these grow.
    waste_by_pace,

    // Work on the multiprocessor.
    /// One floating-point instruction for each element. A double one takes twice as long, as its copy does.
    instruction,
    /// With this many resident warps, arithmetic runs at half its speed.
    half_speed_warps,
    /// One trip through shared memory.
    exchange,
    /// What post-processing adds to its own.
    post_processing,
    /// Bank conflicts that make one side of an exchange take twice as long.
    conflicts,
    /// Cache lines that loads or stores touch and only half use.
    half_used_lines,
    /// The same for a filter's spectrum.
    half_used_spectrum,
    /// What the reorderings of Rader's algorithm add to their exchanges.
    reordering,
    /// What sending the values through a cluster adds to an exchange.
    send,
    /// Sends that half fill their sectors.
    half_sent_sectors,
    /// Sends that half fill their cache lines.
    half_sent_lines,
    /// What each send adds to columns that only half use their cache lines, at both ends.
    half_used_in_cluster,

    // Waiting.
    /// A lone block moves its data in this share of a copy's time, as the other multiprocessors compute.
    lone_transfer,
    /// The same if another block has prefetched it.
    lone_transfer_prefetched,
    /// The share of a lone block's work that its own transfers do not overlap.
    lone_work,
    /// A block's delay for each pass, as the bytes that a multiprocessor could have moved meanwhile.
    pass_bytes,
    /// The same for each send.
    send_bytes,
    /// The same for each instruction of its busiest thread.
    instruction_bytes,

    // What nothing hides.
    /// Columns that wait, halfway through, for a spectrum that is far too large for L1.
    distant_spectrum,
    /// Spilling as many registers as the thread's values take.
    spill,
    /// Hardly a spare register, so that `ptxas` may spill a few after all.
    tight_registers,
    /// Shared memory that leaves the L1 cache at its smallest, where it holds few loads in flight.
    crowded_cache,
    /// A pass whose last round, of several, leaves threads idle.
    ragged_pass,
    /// A later kernel of the four-step algorithm, if its last pass had a butterfly for each value.
    last_butterflies,
    /// Threads whose values take over a third of the most registers, so that few warps are resident.
    heavy_threads,
    /// Each further time that a thread runs as many instructions as their cache holds.
    long_code,
    /// Each warp of a block that waits for its cluster.
    sending_warp,
    /// Each such wait, if no other block is resident meanwhile.
    lone_cluster,
    /// The reorderings of Rader's algorithm, in a lone block.
    lone_reordering,
    /// A share of the work, for each further time that a lone warp runs more instructions than are near. It only ranks
    /// schedules.
    lone_fetching,
    /// Each KiB of a block in Rader's algorithm, whose tables of places grow with it. It only ranks schedules.
    reordered_kib,
    /// Each doubling of a block's data, or of a thread's. Among equals, the small do better.
    doubling,

    // Interleaved passes.
    /// Loads and stores that the L2 cache serves.
    cached_transfer,
    /// The power of the card's pace by which that grows.
    cached_by_pace,
    /// What columns add to it, if their loads only half use the cache lines that they touch.
    cached_half_used_loads,
    /// The same for their stores.
    cached_half_used_stores,
    /// The same for any stores that fill only half of their sectors.
    cached_half_written_sectors,
    /// The share of what passes through scratch that the cache writes to device memory all the same.
    written_back,
    /// The share of the cache that can wait between passes.
    cache_room,
    /// The share of that which is evicted, for each further cache of it.
    evicted,
    /// Their work, over that of separate launches.
    interleaved_work,
    /// A lone block's transfers.
    interleaved_transfer,
    /// Its delay for its ticket and its counters.
    turn_bytes,
    /// With this slack, no block waits for its group if all take as long.
    enough_slack,
    /// The share by which waits grow, for each wave of blocks that the slack lacks.
    stall,
    /// The passes evict each other's code if they have more instructions together.
    near_instructions,
    /// Fetching an instruction again then takes as long as moving so many bytes.
    fetched_bytes,
    /// The share by which that grows, if a block's busiest scheduler had twice its share of the warps.
    uneven_fetching,
    /// Shared memory that leaves the L1 cache at its smallest.
    interleaved_crowding,
}

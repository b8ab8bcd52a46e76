//! Says whether an earlier access is sure to be over before one that the running thread makes now.

use super::Rival;
use super::handoffs::Handoffs;
use super::slots::grown_to;
use super::stamp::Stamp;
use crate::instruction::Fence;
use crate::warp::WARP_SIZE;

/// Whose accesses a barrier orders.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scope {
    Block,
    /// The cluster's, up to the barrier before, unless that leaves a write to another block on its way.
    Meeting,
    Cluster,
}

/// Time goes up by one at each barrier, `sync_warp` and fence, and at the start of each cluster.
#[derive(Debug, Default)]
pub struct Clock {
    launch_start: u32,
    cluster_start: u32,
    /// What any block of the cluster did before this is over.
    meeting: u32,
    pub have_met: bool,
    /// What this block did before this is over.
    barrier: u32,
    now: u32,
    /// The threads of a block.
    pub block_threads: u32,
    /// The thread that is running, counted through the cluster.
    pub thread: u32,
    /// Its block in the cluster, and that block's first thread.
    block: (u32, u32),
    /// A block that another has written to since they last met.
    pub unsettled: Option<u32>,
    /// By thread. It stays empty in a kernel that has only barriers.
    views: Vec<View>,
    /// The cluster's fences that no atomic has followed yet.
    pending: Vec<Release>,
    /// Those of the launch that one has, cluster by cluster.
    releases: Vec<Release>,
    handoffs: Handoffs,
}

/// For each lane of a warp, the time before which its accesses are over.
type Lanes = [u32; WARP_SIZE as usize];

/// What a thread knows to be over, beyond what barriers tell it.
#[derive(Clone, Copy, Debug, Default)]
struct View {
    lanes: Lanes,
    /// How many releases there were at its last atomic.
    seen: usize,
    /// How many of those it had seen at its last fence, and at the last that was wider than its block.
    acquired: usize,
    acquired_widely: usize,
}

/// A fence, and what its thread knew to be over there.
#[derive(Debug)]
struct Release {
    stamp: Stamp,
    fence: Fence,
    cluster_start: u32,
    barrier: u32,
    lanes: Lanes,
}

impl Clock {
    pub fn start_launch(&mut self, block_threads: u32) {
        (self.launch_start, self.block_threads) = (self.now + 1, block_threads);
        self.releases.clear();
        self.handoffs = Handoffs::default();
    }

    pub fn start_cluster(&mut self) {
        self.views.clear();
        self.pending.clear();
        self.handoffs.start_block();
        self.pass_barrier(Scope::Cluster);
        (self.cluster_start, self.have_met) = (self.now, false);
    }

    pub fn pass_barrier(&mut self, scope: Scope) {
        self.have_met |= scope != Scope::Block;
        if scope != Scope::Meeting {
            self.now += 1;
            self.barrier = self.now;
            self.share_releases();
        }
        if scope == Scope::Cluster {
            self.unsettled = None;
        }
        if scope != Scope::Block && self.unsettled.is_none() {
            self.meeting = self.barrier;
        }
    }

    /// At a barrier, each thread of a block learns what the others have acquired.
    fn share_releases(&mut self) {
        let threads = self.block_threads as usize;
        if !self.releases.is_empty() {
            self.views.resize(self.views.len().next_multiple_of(threads), View::default());
            for block in self.views.chunks_mut(threads) {
                block.fill(block.iter().fold(View::default(), View::join));
            }
        }
    }

    /// Orders the accesses of the threads with these numbers, which are lanes of one warp.
    pub fn sync_warp(&mut self, threads: impl Iterator<Item = u32> + Clone) {
        self.now += 1;
        let mut common = View::default();
        for thread in threads.clone() {
            common = common.join(grown_to(&mut self.views, thread as usize));
            common.lanes[self.lane(thread)] = self.now;
        }
        threads.for_each(|thread| self.views[thread as usize] = common);
    }

    /// A fence *acquires* the releases that the thread has seen, and is itself a *release* once an atomic follows.
    pub fn fence(&mut self, fence: Fence) {
        self.now += 1;
        let (stamp, cluster_start, barrier) = (self.stamp(), self.cluster_start, self.barrier);
        let view = grown_to(&mut self.views, self.thread as usize);
        view.acquired = view.seen;
        if fence != Fence::Block {
            view.acquired_widely = view.seen;
        }
        self.pending.push(Release { stamp, fence, cluster_start, barrier, lanes: view.lanes });
    }

    /// Any atomic counts as having seen all those before it, whichever element they were on.
    pub fn atomic(&mut self) {
        if !self.releases.is_empty() {
            grown_to(&mut self.views, self.thread as usize).seen = self.releases.len();
        }
        let mut pending = std::mem::take(&mut self.pending);
        let over: Vec<_> =
            pending.extract_if(.., |fence| self.rival(fence.stamp).is_none()).collect();
        self.releases.extend(over);
        self.pending = pending;
    }

    /// Of the element at an address.
    pub fn release(&mut self, address: u64) {
        self.handoffs.release(address, self.cluster_start, self.barrier);
    }

    pub fn acquire(&mut self, address: u64) {
        self.handoffs.acquire(address, self.stamp());
    }

    pub fn switch_to(&mut self, thread: u32) {
        let block = thread / self.block_threads;
        (self.thread, self.block) = (thread, (block, block * self.block_threads));
    }

    /// The running thread's block in the cluster, and its number in that.
    #[inline]
    pub fn place(&self) -> (u32, u32) {
        (self.block.0, self.thread - self.block.1)
    }

    #[inline]
    pub fn stamp(&self) -> Stamp {
        Stamp { time: self.now, thread: self.thread }
    }

    #[inline]
    pub fn is_of_this_cluster(&self, stamp: Stamp) -> bool {
        stamp.time >= self.cluster_start
    }

    /// Who made an earlier access, if nothing orders it before one that is made now.
    #[inline]
    pub fn rival(&self, earlier: Stamp) -> Option<Rival> {
        let rival = if earlier.time < self.meeting {
            let is_of_launch = (self.launch_start..self.cluster_start).contains(&earlier.time);
            is_of_launch.then_some(Rival::OtherBlock)
        } else if earlier.thread.wrapping_sub(self.block.1) >= self.block_threads {
            Some(Rival::OtherBlock)
        } else {
            (earlier.time >= self.barrier && earlier.thread != self.thread)
                .then(|| Rival::Thread(earlier.thread - self.block.1))
        }?;
        let view = self.views.get(self.thread as usize);
        let knows =
            |acquired: Stamp| acquired.time < self.barrier || acquired.thread == self.thread;
        let is_over = view.is_some_and(|view| self.is_over(earlier, rival, view))
            || self.handoffs.is_over(earlier.time, knows);
        (!is_over).then_some(rival)
    }

    /// Whether `sync_warp` or a pair of fences orders an access that no barrier does.
    fn is_over(&self, earlier: Stamp, rival: Rival, view: &View) -> bool {
        let is_near = rival != Rival::OtherBlock;
        if is_near && self.has_synced(self.thread, &view.lanes, earlier) {
            return true;
        }
        let acquired = &self.releases[..if is_near { view.acquired } else { view.acquired_widely }];
        let started = acquired.partition_point(|release| release.cluster_start <= earlier.time);
        let later = acquired[..started].iter().rev();
        let cluster_start = later.clone().next().map(|release| release.cluster_start);
        later.take_while(|release| Some(release.cluster_start) == cluster_start).any(|release| {
            (is_near || release.fence != Fence::Block) && self.covers(release, earlier)
        })
    }

    /// Whether an access of a release's cluster was over at its fence.
    fn covers(&self, release: &Release, earlier: Stamp) -> bool {
        let Stamp { time, thread } = release.stamp;
        let in_block = earlier.thread / self.block_threads == thread / self.block_threads;
        (earlier.thread == thread && earlier.time < time)
            || (in_block && earlier.time < release.barrier)
            || self.has_synced(thread, &release.lanes, earlier)
    }

    fn has_synced(&self, thread: u32, lanes: &Lanes, earlier: Stamp) -> bool {
        let (lane, other) = (self.lane(thread), self.lane(earlier.thread));
        thread as usize - lane == earlier.thread as usize - other && earlier.time < lanes[other]
    }

    fn lane(&self, thread: u32) -> usize {
        (thread % self.block_threads % WARP_SIZE) as usize
    }
}

impl View {
    fn join(self, other: &Self) -> Self {
        Self {
            lanes: std::array::from_fn(|lane| self.lanes[lane].max(other.lanes[lane])),
            seen: self.seen.max(other.seen),
            acquired: self.acquired.max(other.acquired),
            acquired_widely: self.acquired_widely.max(other.acquired_widely),
        }
    }
}

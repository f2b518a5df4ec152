// Thin wrappers over the Hopper instructions that the GEMM needs: mbarriers, the tensor memory accelerator
// (TMA), clusters and dependent launch. Each is one instruction of the PTX ISA. Shared memory is addressed
// by 32-bit offsets throughout.
#pragma once

#include <cuda.h>

#include <cstdint>

#include "probe/kernels/gemm_kernels.hpp"

namespace meshplan::ptx {

#define MESHPLAN_DEVICE __device__ __forceinline__

MESHPLAN_DEVICE uint32_t shared_address(const void* pointer) {
  return static_cast<uint32_t>(__cvta_generic_to_shared(pointer));
}

// Tells the compiler that a value is the same across the warp, so that it may live in a uniform register.
MESHPLAN_DEVICE int uniform(int value) { return __shfl_sync(0xffffffff, value, 0); }

MESHPLAN_DEVICE bool any(bool of_a_lane) { return __any_sync(0xffffffff, of_a_lane) != 0; }

// True in one lane of the warp, and always the same one.
MESHPLAN_DEVICE bool elect_one() {
  uint32_t elected = 0;
  asm volatile("{ .reg .pred p; elect.sync _|p, 0xffffffff; selp.u32 %0, 1, 0, p; }" : "=r"(elected));
  return elected != 0;
}

template <int kRegisters>
MESHPLAN_DEVICE void give_up_registers() {
  asm volatile("setmaxnreg.dec.sync.aligned.u32 %0;" ::"n"(kRegisters));
}

template <int kRegisters>
MESHPLAN_DEVICE void take_registers() {
  asm volatile("setmaxnreg.inc.sync.aligned.u32 %0;" ::"n"(kRegisters));
}

// Clusters and dependent launch.

MESHPLAN_DEVICE int cluster_index() {
  int index = 0;
  asm("mov.u32 %0, %%clusterid.x;" : "=r"(index));
  return index;
}

MESHPLAN_DEVICE int cluster_rank() {
  int rank = 0;
  asm("mov.u32 %0, %%cluster_ctarank;" : "=r"(rank));
  return rank;
}

MESHPLAN_DEVICE void sync_cluster() {
  asm volatile("barrier.cluster.arrive.relaxed.aligned; barrier.cluster.wait.aligned;" ::: "memory");
}

MESHPLAN_DEVICE void wait_for_previous_grid() { asm volatile("griddepcontrol.wait;" ::: "memory"); }

MESHPLAN_DEVICE void let_next_grid_launch() { asm volatile("griddepcontrol.launch_dependents;"); }

MESHPLAN_DEVICE uint32_t cycles() {
  uint32_t now = 0;
  asm volatile("mov.u32 %0, %%clock;" : "=r"(now));
  return now;
}

// mbarriers.

MESHPLAN_DEVICE void init_barrier(uint32_t barrier, int arrivals) {
  asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(barrier), "r"(arrivals) : "memory");
}

MESHPLAN_DEVICE void publish_barriers() { asm volatile("fence.mbarrier_init.release.cluster;" ::: "memory"); }

MESHPLAN_DEVICE void wait_barrier(uint32_t barrier, uint32_t parity) {
  asm volatile(
      "{ .reg .pred done;\n"
      "retry: mbarrier.try_wait.parity.shared::cta.b64 done, [%0], %1;\n"
      "@!done bra retry; }" ::"r"(barrier),
      "r"(parity)
      : "memory");
}

MESHPLAN_DEVICE uint32_t test_barrier(uint32_t barrier, uint32_t parity) {
  uint32_t complete = 0;
  asm volatile(
      "{ .reg .pred done; mbarrier.test_wait.parity.shared::cta.b64 done, [%1], %2; selp.u32 %0, 1, 0, done; "
      "}"
      : "=r"(complete)
      : "r"(barrier), "r"(parity)
      : "memory");
  return complete;
}

MESHPLAN_DEVICE void wait_barrier_unless(uint32_t complete, uint32_t barrier, uint32_t parity) {
  asm volatile(
      "{ .reg .pred done; setp.ne.u32 done, %2, 0; @done bra end;\n"
      "retry: mbarrier.try_wait.parity.shared::cta.b64 done, [%0], %1;\n"
      "@!done bra retry;\nend: }" ::"r"(barrier),
      "r"(parity), "r"(complete)
      : "memory");
}

MESHPLAN_DEVICE void arrive_expecting(uint32_t barrier, int bytes) {
  asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(barrier), "r"(bytes)
               : "memory");
}

// Arrives on the barrier at the same offset in the cluster's block `rank`.
MESHPLAN_DEVICE void arrive_in_block(uint32_t barrier, int rank) {
  asm volatile(
      "{ .reg .b32 remote; mapa.shared::cluster.u32 remote, %0, %1;\n"
      "mbarrier.arrive.shared::cluster.b64 _, [remote]; }" ::"r"(barrier),
      "r"(rank)
      : "memory");
}

// TMA.

// Coordinates count elements: x along the contiguous dimension, y across it, and z through the slabs.
struct Box {
  const CUtensorMap& map;
  int x;
  int y;
  int z;
};

MESHPLAN_DEVICE void prefetch_map(const CUtensorMap& map) {
  asm volatile("prefetch.tensormap [%0];" ::"l"(&map) : "memory");
}

MESHPLAN_DEVICE void prefetch_bytes(const char* from, int bytes, CachePolicy policy) {
  asm volatile("cp.async.bulk.prefetch.L2.global.L2::cache_hint [%0], %1, %2;" ::"l"(from), "r"(bytes),
               "l"(static_cast<uint64_t>(policy))
               : "memory");
}

MESHPLAN_DEVICE void load_box(uint32_t to, Box box, CachePolicy policy, uint32_t barrier) {
  asm volatile(
      "cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes.L2::cache_hint"
      " [%0], [%1, {%2, %3, %4}], [%5], %6;" ::"r"(to),
      "l"(&box.map), "r"(box.x), "r"(box.y), "r"(box.z), "r"(barrier), "l"(static_cast<uint64_t>(policy))
      : "memory");
}

// One read of L2 fills the same offset, and signals the same barrier, in every block of the mask.
MESHPLAN_DEVICE void multicast_box(uint32_t to, Box box, CachePolicy policy, uint32_t barrier,
                                   uint16_t blocks) {
  asm volatile(
      "cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster"
      ".L2::cache_hint [%0], [%1, {%2, %3, %4}], [%5], %6, %7;" ::"r"(to),
      "l"(&box.map), "r"(box.x), "r"(box.y), "r"(box.z), "r"(barrier), "h"(blocks),
      "l"(static_cast<uint64_t>(policy))
      : "memory");
}

MESHPLAN_DEVICE void store_box(Box box, uint32_t from) {
  asm volatile(
      "cp.async.bulk.tensor.3d.global.shared::cta.bulk_group [%0, {%1, %2, %3}], [%4];\n"
      "cp.async.bulk.commit_group;" ::"l"(&box.map),
      "r"(box.x), "r"(box.y), "r"(box.z), "r"(from)
      : "memory");
}

// Returns once at most kPending of this thread's stores are still reading shared memory.
template <int kPending>
MESHPLAN_DEVICE void wait_for_stores() {
  asm volatile("cp.async.bulk.wait_group.read %0;" ::"n"(kPending) : "memory");
}

// Makes this thread's writes to shared memory visible to TMA.
MESHPLAN_DEVICE void fence_for_tma() { asm volatile("fence.proxy.async.shared::cta;" ::: "memory"); }

// Single words.

MESHPLAN_DEVICE void copy_float(uint32_t to, const float* from) {
  asm volatile("cp.async.ca.shared.global [%0], [%1], 4;" ::"r"(to), "l"(from) : "memory");
}

// One of the barrier's arrivals, once this thread's copies have landed.
MESHPLAN_DEVICE void arrive_after_copies(uint32_t barrier) {
  asm volatile("cp.async.mbarrier.arrive.noinc.shared::cta.b64 [%0];" ::"r"(barrier) : "memory");
}

MESHPLAN_DEVICE void wait_for_copies() { asm volatile("cp.async.wait_all;" ::: "memory"); }

MESHPLAN_DEVICE float read_float(uint32_t from) {
  float value = 0;
  asm volatile("ld.shared.f32 %0, [%1];" : "=f"(value) : "r"(from) : "memory");
  return value;
}

// Global memory that other blocks read or write meanwhile. Each of the four words is atomic.
MESHPLAN_DEVICE uint4 read_relaxed(const uint4* from) {
  uint4 words;
  asm volatile("ld.relaxed.gpu.global.v4.u32 {%0, %1, %2, %3}, [%4];"
               : "=r"(words.x), "=r"(words.y), "=r"(words.z), "=r"(words.w)
               : "l"(from)
               : "memory");
  return words;
}

// Stores are predicated, because after a branch that only some lanes take ptxas gives up uniform registers,
// in the main loops too.
MESHPLAN_DEVICE void write_relaxed_if(bool wanted, uint4* to, uint4 words) {
  asm volatile(
      "{ .reg .pred p; setp.ne.u32 p, %5, 0; @p st.relaxed.gpu.global.v4.u32 [%0], {%1, %2, %3, %4}; }" ::"l"(
          to),
      "r"(words.x), "r"(words.y), "r"(words.z), "r"(words.w), "r"(uint32_t{wanted})
      : "memory");
}

template <int kBits>
MESHPLAN_DEVICE void write_if(bool wanted, void* to, uint32_t value) {
  asm volatile("{ .reg .pred p; setp.ne.u32 p, %2, 0; @p st.global.u%3 [%0], %1; }" ::"l"(to), "r"(value),
               "r"(uint32_t{wanted}), "n"(kBits)
               : "memory");
}

// Register fragments.

MESHPLAN_DEVICE uint32_t pack_bf16(float low, float high) {
  uint32_t pair = 0;
  asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(high), "f"(low));
  return pair;
}

// The warp writes four 8 x 8 matrices of 16-bit values; each lane gives the address of one row.
MESHPLAN_DEVICE void store_matrices(uint32_t row, const uint32_t* from) {
  asm volatile("stmatrix.sync.aligned.m8n8.x4.shared.b16 [%0], {%1, %2, %3, %4};" ::"r"(row), "r"(from[0]),
               "r"(from[1]), "r"(from[2]), "r"(from[3])
               : "memory");
}

}  // namespace meshplan::ptx

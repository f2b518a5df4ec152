// A grouped product: every group has its own tokens and its own weights, or, in the tn form, its own weight
// gradient. The groups' tokens follow one another in memory, with no padding between them.
#pragma once

#include <cstdint>
#include <vector>

#include "probe/host/shapes.hpp"

namespace meshplan {

struct Group {
  std::int64_t first = 0;  // Of all groups' tokens.
  std::int64_t tokens = 0;
  std::int64_t scales = 0;  // Where its block scales begin among A's.

  [[nodiscard]] std::int64_t end() const { return first + tokens; }
};

// The groups' sizes are evenly spaced over the shape's spread, in a fixed shuffled order. They are multiples
// of 8 if their mean is, since libraries ask for that.
std::vector<Group> groups_of(const GemmShape& shape);

// The group as a product of its own.
GemmShape shape_of(const GemmShape& shape, const Group& group);

// Whether cuBLASLt can take all the groups in one batched call.
bool is_one_call(const GemmShape& shape);

// Block scales lie as cuBLASLt takes them. A group's A has a row of scales for each block of k, and its B one
// for each block of n. Rows are padded to a multiple of four.
constexpr std::int64_t scale_pitch(std::int64_t count) { return divide_up(count, 4) * 4; }
MatrixShape scales_of_a(const GemmShape& group);
MatrixShape scales_of_b(const GemmShape& group);

// All groups' matrices as one array of slabs, in which element (x, y, z) is
//   origin + x + y x columns + z x slab_pitch.
// TMA reads zeros past a slab's last row, and stores nothing there. Weights simply have a slab for each
// group. Tokens have a slab beginning at every row, each as tall as the largest group, and a group uses the
// bottom of the slab that ends where it ends. So a tile that overhangs its group never touches the next.
struct SlabView {
  std::int64_t origin = 0;  // From the matrix's first element. It may lie before it.
  std::int64_t columns = 0;
  std::int64_t rows = 0;
  std::int64_t slabs = 1;
  std::int64_t slab_pitch = 0;
};

class GroupedViews {
 public:
  explicit GroupedViews(const GemmShape& shape);

  std::vector<Group> groups;
  SlabView a;
  SlabView b;
  SlabView c;

  // The y and z of the group's first token.
  [[nodiscard]] std::int64_t row_of(const Group& group) const { return a.rows - group.tokens; }
  [[nodiscard]] std::int64_t slab_of(const Group& group) const { return group.end() - groups.front().end(); }
};

// TMA faults unless a view's origin is mapped, though it moves nothing there. So this many bytes before each
// matrix must be allocated.
std::int64_t lead_bytes(const GemmShape& shape);

}  // namespace meshplan

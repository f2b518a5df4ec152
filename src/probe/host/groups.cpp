#include "probe/host/groups.hpp"

#include <algorithm>
#include <random>

namespace meshplan {

std::vector<Group> groups_of(const GemmShape& shape) {
  const std::int64_t mean = tokens_of(shape);
  const std::int64_t step = mean % 8 == 0 ? 8 : 1;
  const std::int64_t widest = mean * shape.spread / 100;
  const std::int64_t last = shape.groups - 1;
  std::vector<Group> groups(shape.groups);
  // The standard fixes this engine's sequence, though not that of std::shuffle.
  std::mt19937 engine;
  for (std::int64_t i = 0; i <= last; ++i) {
    // Division rounds toward zero, so the differences from the mean cancel in pairs.
    groups[i].tokens = mean + widest * (2 * i - last) / std::max<std::int64_t>(last, 1) / step * step;
    std::swap(groups[i], groups[engine() % (i + 1)]);
  }
  for (std::int64_t i = 1; i <= last; ++i) {
    groups[i].first = groups[i - 1].end();
    groups[i].scales = groups[i - 1].scales + scales_of_a(shape_of(shape, groups[i - 1])).size();
  }
  return groups;
}

GemmShape shape_of(const GemmShape& shape, const Group& group) {
  GemmShape one{shape.dtype, shape.form, shape.m, shape.n, shape.k};
  (shape.form == Form::kTn ? one.k : one.m) = group.tokens;
  return one;
}

bool is_one_call(const GemmShape& shape) {
  return shape.groups == 1 || (shape.spread == 0 && shape.dtype != Dtype::kFp8Block);
}

MatrixShape scales_of_a(const GemmShape& group) {
  return {divide_up(group.k, kScaleBlock), scale_pitch(group.m)};
}

MatrixShape scales_of_b(const GemmShape& group) {
  return {divide_up(group.n, kScaleBlock), scale_pitch(divide_up(group.k, kScaleBlock))};
}

GroupedViews::GroupedViews(const GemmShape& shape) : groups(groups_of(shape)) {
  std::int64_t tallest = 0;
  for (const Group& group : groups) tallest = std::max(tallest, group.tokens);
  const auto of_tokens = [&](std::int64_t columns) {
    return SlabView{(groups.front().end() - tallest) * columns, columns, tallest, slab_of(groups.back()) + 1,
                    columns};
  };
  const auto of_weights = [&](MatrixShape matrix) {
    return SlabView{0, matrix.columns, matrix.rows, shape.groups, matrix.size()};
  };
  a = of_tokens(stored_a(shape).columns);
  b = shape.form == Form::kTn ? of_tokens(shape.n) : of_weights(stored_b(shape));
  c = shape.form == Form::kTn ? of_weights({shape.m, shape.n}) : of_tokens(shape.n);
}

std::int64_t lead_bytes(const GemmShape& shape) {
  constexpr std::int64_t kAlignment = 1024;
  const GroupedViews views(shape);
  return divide_up(-2 * std::min({views.a.origin, views.b.origin, views.c.origin}), kAlignment) * kAlignment;
}

}  // namespace meshplan
